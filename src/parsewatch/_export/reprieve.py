"""Sending a worker's last counts before its pool's SIGTERM ends it. In a container, nothing outlives the pool's parent.

faulthandler takes the signal and writes to a file. Unlike a Python handler it is not seen by the program, whose own
handlers replace it, and it also runs during a long call into C. Then the keeper has to end the worker.
"""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import wraps
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, NoReturn

from parsewatch._export.lineage import is_alive
from parsewatch._interrupts import ignoring, is_handling
from parsewatch._threads import start_thread

_SUFFIX = ".sigterm"
_POLL_SECONDS = 0.02
# The worker goes on with its task while it sends.
_SECONDS_TO_SEND = 1.0


class Reprieve:
    def __init__(self, path: Path, send: Callable[[float], object]) -> None:
        self._path, self._send = path, send
        self._file = os.open(path, os.O_CREAT | os.O_WRONLY, 0o600)
        self._opened = os.fstat(self._file)
        self._is_open = True
        self._is_asked, self._has_sent = False, threading.Event()
        # `signal.signal` calls on this, by whichever name the program imported that.
        signals: Any = sys.modules["_signal"]
        self._set_handler, signals.signal = signals.signal, self._on_new_handler
        os._exit = self._sending_first(os._exit)  # type: ignore[assignment]
        start_thread(self._wait, "parsewatch-reprieve")
        os.register_at_fork(after_in_child=self._give_up)
        Finalize(None, self._withdraw, exitpriority=-2)
        self._take_signal()

    def _on_new_handler(self, number: int, handler: object) -> object:
        previous = self._set_handler(number, handler)
        if number == signal.SIGTERM and self._is_open and _is_signal_unused():
            if is_handling(signal.SIGTERM):  # It has cleaned up, and may be about to die of the signal after all.
                self._send_from_handler()
            else:
                self._take_signal()
        return previous

    def _sending_first(self, exit_now: Callable[[int], NoReturn]) -> Callable[[int], NoReturn]:
        @wraps(exit_now)
        def send_and_exit(status: int) -> NoReturn:
            try:
                if self._is_open and is_handling(signal.SIGTERM):
                    self._send_from_handler()
            finally:
                exit_now(status)

        send_and_exit.__module__ = "os"  # Where pickle looks for it.
        return send_and_exit

    def _send_from_handler(self) -> None:
        """In our own thread, since the code that the handler interrupted may hold a lock."""
        self._is_asked = True
        self._has_sent.wait(_SECONDS_TO_SEND)

    def _wait(self) -> None:
        while (is_signalled := self._is_signalled()) is False and not self._is_asked:
            time.sleep(_POLL_SECONDS)
        with ignoring(Exception):
            self._send(_SECONDS_TO_SEND)
        self._withdraw()
        self._give_up()
        self._has_sent.set()
        if is_signalled:
            os.kill(os.getpid(), signal.SIGTERM)

    def _is_signalled(self) -> bool | None:
        """None once the worker has closed our descriptor, whose number may be one of its own files by now."""
        with ignoring(OSError):
            if os.path.samestat(found := os.fstat(self._file), self._opened):
                return found.st_size > 0
        return None

    def _take_signal(self) -> None:
        if _is_signal_unused():
            faulthandler.unregister(signal.SIGTERM)
            faulthandler.register(signal.SIGTERM, self._file, all_threads=False)

    def _give_up(self) -> None:
        if self._is_open and _is_signal_unused():
            faulthandler.unregister(signal.SIGTERM)
        self._is_open = False

    def _withdraw(self) -> None:
        with ignoring(OSError):
            self._path.unlink()


_arranged: dict[int, Reprieve] = {}


def arrange(directory: Path, identity: str, send: Callable[[float], object]) -> None:
    """Once in a process."""
    if os.getpid() not in _arranged:
        _arranged[os.getpid()] = Reprieve(directory / f"{identity}{_SUFFIX}", send)


def _is_signal_unused() -> bool:
    return signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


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
