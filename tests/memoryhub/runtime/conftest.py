import pytest

from memoryhub.runtime.services import running_services


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A new data folder, which is also this process's own for the test. As root, it has a closed parent."""
    tmp_path.chmod(0o700)
    path = tmp_path / "my data 数据" / ("long" * 30)
    monkeypatch.setenv("MEMORYHUB_HOME", str(path))
    return path


@pytest.fixture
def services(folder):
    with running_services(durable=False):
        yield
