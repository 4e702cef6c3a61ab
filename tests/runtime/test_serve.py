"""Starting a server takes seconds, so one lives through every mishap in turn."""

import signal

import httpx
import psutil

from tests.provider import Provider
from tests.runtime.serving import PARTS, Server, eventually, free_port
from tests.runtime.test_refusals import assert_refused


def test_serve_outlives_its_parts(folder):
    with Server(folder) as server:
        assert server.url in server.output
        assert_refused(server.run("serve", "--port", free_port()), "already running")
        headers = {"Authorization": f"Bearer {server.key()}", "X-End-User": "ada"}

        def knows_the_key():
            return httpx.get(f"{server.url}/api/v1/memories?key=hushword", headers=headers).status_code == 200

        assert knows_the_key()
        assert "hushword" not in server.output

        before = {part: server.pid(part) for part in PARTS}
        for part in PARTS:
            server.kill(part)
        eventually(lambda: all(server.pid(part) not in (None, before[part]) for part in PARTS))
        eventually(server.is_healthy)
        _check_doctor(server)

        server.stop(signal.SIGKILL)
        server.start()
        server.kill_all()
        server.start()
        assert knows_the_key()

        family = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop(signal.SIGINT) == 0
        assert [server.pid(part) for part in PARTS] == [None] * len(PARTS)
        assert psutil.wait_procs(family, timeout=10)[1] == []


def _check_doctor(server):
    with Provider() as provider:
        provider.script("reply", "Hello.", "One two three four five", {"city": "Lisbon"})
        result = server.run("doctor", CHAT_URL=provider.url, CHAT_MODEL="scripted")
    assert result.returncode == 0, result.stdout + result.stderr
    assert [line.split()[1] for line in result.stdout.splitlines()] == [
        *("settings", "database", "extension", "tables", "redis", "worker"),
        *("embedder", "reply", "stream", "extraction"),
    ]
