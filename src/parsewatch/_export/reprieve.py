"""Sending a worker's last counts before its pool's SIGTERM ends it. In a container, nothing outlives the pool's parent.

faulthandler takes the signal and writes to a file. Unlike a Python handler it is not seen by the program, whose own
handlers replace it, and it also runs during a long call into C. Then the keeper has to end the worker.
"""

import faulthandler
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.util import Finalize
from pathlib import Path

from parsewatch._export.lineage import is_alive
from parsewatch._interrupts import after_putting_off, ignoring
from parsewatch._threads import start_thread

_SUFFIX = ".sigterm"
_POLL_SECONDS = 0.02
# The worker goes on with its task while it sends.
_SECONDS_TO_SEND = 1.0


def arrange(directory: Path, identity: str, send: Callable[[float], object]) -> None:
    """Once in a process."""
    if after_putting_off:
        return
    path = directory / f"{identity}{_SUFFIX}"
    file = os.open(path, os.O_CREAT | os.O_WRONLY, 0o600)

    def take_signal() -> None:
        if release_signal():
            faulthandler.register(signal.SIGTERM, file, all_threads=False)

    def release_signal() -> bool:
        """Unless the program has its own use for it."""
        if is_unused := signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            faulthandler.unregister(signal.SIGTERM)
        return is_unused

    def withdraw() -> None:
        with ignoring(OSError):
            path.unlink()

    def wait_for_signal() -> None:
        while not os.fstat(file).st_size:
            time.sleep(_POLL_SECONDS)
        with ignoring(Exception):
            send(_SECONDS_TO_SEND)
        withdraw()
        give_up_signal()
        os.kill(os.getpid(), signal.SIGTERM)

    def give_up_signal() -> None:
        after_putting_off.clear()
        release_signal()

    start_thread(wait_for_signal, "parsewatch-reprieve")
    os.register_at_fork(after_in_child=give_up_signal)
    Finalize(None, withdraw, exitpriority=-1)
    after_putting_off.append(take_signal)
    take_signal()


def has_workers(directory: Path) -> bool:
    return any(is_alive(path.stem) for path in directory.glob(f"*{_SUFFIX}"))


def end_the_stuck(directory: Path, send: Callable[[float], object]) -> None:
    if stuck := list(filter(_is_overdue, directory.glob(f"*{_SUFFIX}"))):
        send(_SECONDS_TO_SEND)
    for path in stuck:
        with ignoring(OSError):
            path.unlink()
            if is_alive(path.stem):
                os.kill(int(path.stem.split(".")[1]), signal.SIGKILL)


def _is_overdue(path: Path) -> bool:
    with ignoring(OSError):
        return path.stat().st_size > 0 and time.time() - path.stat().st_mtime > _SECONDS_TO_SEND
    return False
