"""Says who the embedded servers run as: the current user or, since Postgres refuses root, an unprivileged account.

We never loosen a folder to let that account in. It is handed open descriptors of its own folders and
names them through /proc, which works however closed their parents are.
"""

import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memoryhub.runtime.errors import Problem
from memoryhub.runtime.home import is_root


def find_account() -> pwd.struct_passwd:
    for name in ("memoryhub", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Problem("Postgres cannot run as root. Create an account named memoryhub, or run as another user.")


def process_options(*descriptors: int) -> dict[str, Any]:
    """Arguments for `subprocess`. The servers see none of our environment, which holds provider keys."""
    options: dict[str, Any] = {
        "env": {"PATH": os.defpath, "LC_ALL": "C"},
        "cwd": "/",
        "pass_fds": descriptors,
    }
    if is_root():
        account = find_account()
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return options


@contextmanager
def lend_folder(folder: Path) -> Iterator[tuple[str, int]]:
    """Makes `folder` the account's own. Yields its path for the server, and the descriptor to pass on."""
    folder.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fchmod(descriptor, 0o700)
        if is_root():
            _hand_over(folder)
        yield (f"/proc/self/fd/{descriptor}" if is_root() else str(folder)), descriptor
    finally:
        os.close(descriptor)


def _hand_over(folder: Path) -> None:
    account = find_account()
    # A data folder that root copied or unpacked has root's files in it.
    if folder.stat().st_uid != account.pw_uid:
        for path in (*folder.rglob("*"), folder.resolve()):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)


def can_reach(path: Path) -> bool:
    folders = [folder for folder in (path, *path.parents) if folder.exists()]
    return not is_root() or all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)
