"""Postgres and Redis for whoever needs them: the first one in starts them, the last one out stops them."""

from collections.abc import Iterator
from contextlib import contextmanager

from memoryhub.runtime import postgres, redis, servers
from memoryhub.runtime.home import embeds_postgres, embeds_redis, make_home, unusable_home
from memoryhub.runtime.locks import is_locked, locked
from memoryhub.runtime.processes import run_folder


@contextmanager
def running_services(*, durable: bool = True) -> Iterator[None]:
    """Runs the embedded servers that no URL replaces. `durable=False` turns fsync off, for tests."""
    if not (embeds_postgres() or embeds_redis()):
        yield
        return
    make_home()
    try:
        users = run_folder() / "users.lock"
        users.touch()
    except OSError as error:
        raise unusable_home(error) from error
    try:
        with locked(users, shared=True):
            start_services(durable=durable)
            yield
    finally:
        with locked(users.with_name("services.lock")):
            if not is_locked(users, by_sharers=True):
                redis.stop()
                postgres.stop()
                servers.remove_sockets()


def start_services(*, durable: bool = True) -> None:
    """Starts whichever is not running."""
    with locked(run_folder() / "services.lock"):
        try:
            if embeds_redis():
                redis.ensure_started()
            if embeds_postgres():
                postgres.ensure_started(durable=durable)
        except OSError as error:
            raise unusable_home(error) from error
