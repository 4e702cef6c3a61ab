"""Runs the embedded Postgres. It has no TCP port: whoever can enter the private socket folder is trusted."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg
from psycopg import pq

from memoryhub.runtime import processes, servers
from memoryhub.runtime.account import lend_folder, process_options
from memoryhub.runtime.errors import Problem, first_line
from memoryhub.runtime.home import APP_ROLE, DATABASE, OWNER_ROLE, SUPERUSER, embedded_database_url, home
from memoryhub.runtime.programs import program

SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "timezone": "UTC",
    "shared_buffers": "256MB",
    "random_page_cost": "1.1",
    # Compiling costs more than any of our queries takes.
    "jit": "off",
    # Erased text must not live on in reused log segments, nor in the message of a failed statement.
    "wal_recycle": "off",
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
    "log_min_messages": "log",
    "log_checkpoints": "off",
}
NOT_DURABLE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


def data_folder() -> Path:
    return home() / "postgres"


def connect_as_superuser(database: str = DATABASE) -> psycopg.Connection:
    return psycopg.connect(embedded_database_url(SUPERUSER, database), autocommit=True)


def answers() -> bool:
    url = embedded_database_url(SUPERUSER, "postgres")
    return pq.PGconn.ping(f"{url}?connect_timeout=5".encode()) == pq.Ping.OK


def ensure_started(*, durable: bool = True) -> None:
    if not data_folder().exists():
        _create_cluster(durable)
    servers.ensure_started("postgres", lambda: _start(durable), answers)
    _create_database()


def stop() -> None:
    # SIGINT is the fast shutdown; SIGTERM would wait for every client to leave.
    processes.stop("postgres", ask=signal.SIGINT, patience=60)


def _create_cluster(durable: bool) -> None:
    # Made aside and renamed, so that an interrupted first start leaves no half-made cluster.
    for leftover in home().glob("postgres.new-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    draft = home() / f"postgres.new-{os.getpid()}"
    command: list[str | Path] = [program("initdb"), "--username", SUPERUSER, "--encoding=UTF8"]
    command += ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    command += ["--auth-local=trust", "--auth-host=reject", *([] if durable else ["--no-sync"])]
    with lend_folder(draft) as (path, descriptor):
        result = subprocess.run(
            [*command, path], capture_output=True, text=True, **process_options(descriptor)
        )
    if result.returncode:
        raise Problem(
            f"Cannot create the database in {home()}: {first_line(result.stderr)}. "
            "Set MEMORYHUB_HOME to a folder on a local disk with free space."
        )
    draft.rename(data_folder())


def _start(durable: bool) -> None:
    with (
        lend_folder(data_folder()) as (data, data_descriptor),
        lend_folder(servers.private_sockets()) as (sockets, sockets_descriptor),
    ):
        # Our lock says that none of its processes is left; its own files could name a reused process id.
        (data_folder() / "postmaster.pid").unlink(missing_ok=True)
        (servers.private_sockets() / ".s.PGSQL.5432.lock").unlink(missing_ok=True)
        settings = SETTINGS | {"unix_socket_directories": sockets} | ({} if durable else NOT_DURABLE)
        options = [f"--{name}={value}" for name, value in settings.items()]
        command: list[str | Path] = [program("postgres"), "-D", data, *options]
        servers.launch("postgres", command, data_descriptor, sockets_descriptor)


def _create_database() -> None:
    with connect_as_superuser("postgres") as connection:
        if connection.execute("SELECT FROM pg_database WHERE datname = %s", [DATABASE]).rowcount:
            return
        # In the template, so that the owner can make further databases without being a superuser.
        with connect_as_superuser("template1") as template:
            template.execute("CREATE EXTENSION IF NOT EXISTS vector")
        for role, rights in ((OWNER_ROLE, "LOGIN CREATEDB"), (APP_ROLE, "LOGIN")):
            if not connection.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount:
                connection.execute(f"CREATE ROLE {role} {rights}")
        connection.execute(f"CREATE DATABASE {DATABASE} OWNER {OWNER_ROLE}")
