"""Gets a connection pool over a restart of Postgres.

The pool finds dead connections one at a time and doubles its pause after each, so with six of them a
request times out although the database is back. The first dead one is reason to check them all.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg_pool import ConnectionPool


@contextmanager
def watching(pool: ConnectionPool) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        known = 0
        while not done.wait(0.5):
            if (dead := pool.get_stats().get("connections_lost", 0)) != known:
                known = dead
                pool.check()

    threading.Thread(target=watch, name="pool-watch", daemon=True).start()
    try:
        yield
    finally:
        done.set()
