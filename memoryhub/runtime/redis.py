"""Runs the embedded Redis. It writes nothing to disk: what is pending is a row in Postgres."""

import socket
from pathlib import Path

from memoryhub.runtime import processes, servers
from memoryhub.runtime.account import lend_folder
from memoryhub.runtime.home import sockets
from memoryhub.runtime.programs import program


def answers() -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(5)
        try:
            connection.connect(str(sockets() / "redis.sock"))
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
        except OSError:
            return False


def ensure_started() -> None:
    servers.ensure_started("redis", _start, answers)


def stop() -> None:
    processes.stop("redis")


def _start() -> None:
    with lend_folder(servers.private_sockets()) as (folder, descriptor):
        command: list[str | Path] = [program("redis-server"), "--port", "0", "--save", ""]
        command += ["--unixsocket", f"{folder}/redis.sock", "--unixsocketperm", "600"]
        servers.launch("redis", [*command, "--loglevel", "warning"], descriptor)
