"""Stops a command, always by KeyboardInterrupt, so that every `finally` runs."""

import os
import signal
import sys
import threading
import time
from types import FrameType

ORPHAN_SECONDS = 15


def own_command(*arguments: str) -> list[str]:
    # -P: a file in the operator's folder must not shadow one of our packages.
    return [sys.executable, "-P", "-m", "memoryhub", *arguments]


def stop_on_signals() -> None:
    for signum in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signum) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signum, signal.default_int_handler)


def stop_on_first_signal() -> None:
    """A second Ctrl-C must not cut the shutdown short and leave servers behind."""
    signums = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signums.append(signal.SIGHUP)

    def interrupt(signum: int, frame: FrameType | None) -> None:
        for each in signums:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for signum in signums:
        signal.signal(signum, interrupt)


def stop_with_supervisor() -> None:
    """Standard input is a pipe from the supervisor, and it closes however the supervisor dies."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(ORPHAN_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
