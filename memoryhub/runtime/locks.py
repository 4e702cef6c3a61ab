"""Takes file locks. The kernel drops them when their processes die, so none is ever stale."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[TextIO]:
    """Without `wait`, raises BlockingIOError when the lock is taken."""
    with path.open("a+") as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield file


def is_locked(path: Path, *, by_sharers: bool = False) -> bool:
    try:
        with locked(path, shared=not by_sharers, wait=False):
            return False
    except BlockingIOError:
        return True
