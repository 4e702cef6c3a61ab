import os
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import dj_database_url
import psutil
import psycopg
import pytest
from redis import Redis

from memoryhub.runtime import home, postgres, redis
from memoryhub.runtime.errors import Problem
from memoryhub.runtime.services import running_services
from tests.memoryhub.runtime.serving import find_pid


def test_servers_are_private_and_unprivileged(folder, services, tmp_path):
    for part in ("postgres", "redis"):
        assert psutil.Process(find_pid(folder, part)).uids().effective != 0
    with postgres.connect_as_superuser() as connection:
        assert connection.execute("SHOW listen_addresses").fetchone() == ("",)
    with Redis.from_url(home.redis_client_url()) as client:
        assert client.config_get("port", "save") == {"port": "0", "save": ""}
    for closed in (tmp_path, folder, home.sockets().parent):
        assert stat.S_IMODE(closed.stat().st_mode) == 0o700
    assert dj_database_url.parse(home.database_url())["HOST"] == str(home.sockets())
    with psycopg.connect(home.database_url()) as app, pytest.raises(psycopg.errors.InsufficientPrivilege):
        app.execute("CREATE TABLE mine ()")


def test_the_last_user_stops_the_servers(folder):
    with ExitStack() as second:
        with running_services(durable=False):
            started = find_pid(folder, "postgres")
            second.enter_context(running_services())
        assert find_pid(folder, "postgres") == started
        assert postgres.answers() and redis.answers()
    assert not postgres.answers() and not redis.answers()

    # After a reboot, the ids in old files can be anyone's: here, our own.
    for stale in ("run/postgres.pid", "run/redis.pid", "postgres/postmaster.pid"):
        (folder / stale).write_text(str(os.getpid()))
    with running_services(durable=False):
        assert postgres.answers() and redis.answers()


def test_racing_processes_agree_on_one_secret_key(folder):
    with ThreadPoolExecutor(16) as pool:
        keys = set(pool.map(lambda _: home.secret_key(), range(16)))
    assert keys == {(folder / "secret_key").read_text()}
    assert stat.S_IMODE((folder / "secret_key").stat().st_mode) == 0o600


def test_a_planted_socket_folder_is_refused(folder, tmp_path):
    planted = home.sockets().parent
    planted.symlink_to(tmp_path)
    try:
        with pytest.raises(Problem, match="belongs to another user"), running_services():
            pass
    finally:
        planted.unlink()
