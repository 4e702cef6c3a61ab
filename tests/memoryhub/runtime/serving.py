"""Real `memoryhub` processes for tests.

with Server(tmp_path / "home", CHAT_URL=provider.url, CHAT_MODEL="scripted") as server:
    httpx.get(f"{server.url}/api/v1/status", headers={"Authorization": f"Bearer {server.key()}"})

Keyword arguments are settings, without their MEMORYHUB_ prefix.
"""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from memoryhub.runtime.lifetime import own_command
from memoryhub.runtime.locks import is_locked

PARTS = ("web", "worker", "beat", "postgres", "redis")


def environment(home, **settings):
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("MEMORYHUB_", "DJANGO_"))
    }
    settings = {"HOME": home, "CACHE": os.environ.get("MEMORYHUB_CACHE", ""), **settings}
    return kept | {f"MEMORYHUB_{name}": str(value) for name, value in settings.items()}


def run(home, *arguments, program=None, folder=None, **settings):
    """Run one command to its end."""
    command = [*(program or own_command()), *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment(home, **settings), capture_output=True, text=True, timeout=240
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.1)
    return result


def find_pid(home, part):
    """None when that one of PARTS is not running."""
    path = Path(home, "run", f"{part}.pid")
    return int(path.read_text() or 0) or None if path.exists() and is_locked(path) else None


class Process:
    """A command that runs until it is stopped, such as `Process(home, "worker")`."""

    # A subclass can name another installation, and another folder to run it in.
    program, folder = own_command(), None

    def __init__(self, home, *arguments, **settings):
        self.home, self.arguments, self.settings = home, [*map(str, arguments)], settings
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        self.log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*self.program, *self.arguments],
            cwd=self.folder,
            env=environment(self.home, **self.settings),
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
        )
        return self

    def stop(self, signum=signal.SIGTERM):
        if self.process:
            self.process.send_signal(signum)
            return self.process.wait(90)
        return None

    @property
    def output(self):
        """Standard output and standard error since the last start."""
        return os.pread(self.log.fileno(), os.fstat(self.log.fileno()).st_size, 0).decode()

    def run(self, *arguments, **settings):
        return run(
            self.home, *arguments, program=self.program, folder=self.folder, **self.settings | settings
        )


class Server(Process):
    """`memoryhub serve`, or with `command="web"` the web server alone. `start` returns once it is healthy."""

    def __init__(self, home, command="serve", **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(home, command, "--port", self.port, **settings)

    def start(self):
        super().start()
        eventually(self._is_ready, 280)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.output
        return (self.arguments[0] == "web" or "MemoryHub is running" in self.output) and self.is_healthy()

    def is_healthy(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).status_code == 200
        return False

    def key(self, app="tests", user=None):
        result = self.run("key", "create", "--app", app, *(["--user", user] if user else []))
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()[-1]

    def pid(self, part):
        return find_pid(self.home, part)

    def kill(self, part):
        """`kill -9` one of PARTS. The supervisor starts it again."""
        os.kill(self.pid(part), signal.SIGKILL)

    def kill_all(self):
        """`kill -9` of every process, as in a power cut. `start` brings the server back on the same port."""
        self.process.send_signal(signal.SIGSTOP)
        victims = {*psutil.Process(self.process.pid).children(recursive=True)}
        for pid in filter(None, map(self.pid, PARTS)):
            victims |= {psutil.Process(pid), *psutil.Process(pid).children()}
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        self.stop(signal.SIGKILL)
