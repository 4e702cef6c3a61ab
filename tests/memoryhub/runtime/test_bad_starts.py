"""What an operator can get wrong ends in one line with the cause and the cure."""

import socket
import tempfile
from pathlib import Path

import pytest

from memoryhub.runtime import home, postgres
from tests.memoryhub.runtime.serving import run


def assert_refused(result, *words):
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Installing")]
    assert result.returncode == 1 and len(lines) == 1, result.stderr
    for word in words:
        assert word in lines[0]


@pytest.fixture
def dead_port():
    """Ours, and nothing listens on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def test_busy_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert_refused(run(tmp_path, "serve", "--port", listener.getsockname()[1]), "in use", "--port")


def test_unusable_data_folder(tmp_path):
    (tmp_path / "file").touch()
    assert_refused(run(tmp_path / "file", "serve", "--port", 0), "not a folder", "MEMORYHUB_HOME")


def test_failed_download(dead_port, monkeypatch):
    for name in ("HTTPS_PROXY", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{dead_port}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    # Not tmp_path: as root, programs do not go under a closed folder.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        result = run(f"{folder}/home", "serve", "--port", 0, CACHE=f"{folder}/cache")
    assert_refused(result, "Cannot download", "Check the network")


def test_unreachable_database(tmp_path, dead_port):
    url = f"postgresql://app:hunter2@127.0.0.1:{dead_port}/memoryhub"
    result = run(tmp_path, "serve", "--port", 0, DATABASE_URL=url)
    assert_refused(result, "Cannot reach Postgres", "MEMORYHUB_DATABASE_URL")
    assert "hunter2" not in result.stderr


def test_malformed_database_url_is_not_echoed(tmp_path):
    result = run(tmp_path, "migrate", DATABASE_URL="postgresql://app:100%hunter2@/memoryhub")
    assert_refused(result, "must look like")
    assert "hunter2" not in result.stderr


def test_external_servers(services, tmp_path, dead_port):
    with postgres.connect_as_superuser() as superuser:
        superuser.execute(f"CREATE DATABASE bare TEMPLATE template0 OWNER {home.OWNER_ROLE}")
    bare = home.embedded_database_url(home.OWNER_ROLE, "bare")
    external = {"DATABASE_URL": bare, "REDIS_URL": f"redis://127.0.0.1:{dead_port}/0"}

    assert_refused(
        run(tmp_path, "serve", "--port", 0, **external), "Cannot reach Redis", "MEMORYHUB_REDIS_URL"
    )
    assert_refused(run(tmp_path, "migrate", **external), "CREATE EXTENSION vector")
    assert_refused(run(tmp_path, "compact", **external), "docs/operating.md")
    external["DATABASE_URL"] = home.database_url()
    assert_refused(run(tmp_path, "migrate", **external), "MEMORYHUB_MIGRATE_DATABASE_URL")


def test_bad_setting(folder, services):
    assert_refused(run(folder, "serve", "--port", 0, RATE_LIMIT="lots"), "MEMORYHUB_RATE_LIMIT")
