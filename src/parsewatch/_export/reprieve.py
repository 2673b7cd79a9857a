"""Sending a worker's last counts before its pool's SIGTERM ends it. In a container, nothing outlives the pool's parent.

A Python handler does not run during a long call into C. So the signal is also noted in a file, which needs no Python,
and the keeper ends a worker that has not reacted.
"""

import ctypes
import os
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path

from parsewatch._export.lineage import is_alive
from parsewatch._interrupts import ignoring
from parsewatch._threads import start_thread

_SUFFIX = ".signals"
_SECONDS_TO_REACT = 1.0
_SECONDS_TO_SEND = 5.0
_pending_calls: list[object] = []


def arrange(directory: Path, identity: str, send: Callable[[], object]) -> None:
    """Unless the program has its own use for the signal."""
    notes = directory / f"{identity}{_SUFFIX}"

    def on_sigterm(number: int, _: object) -> None:
        step_aside()
        with ignoring(RuntimeError):
            # In a thread, since the code that we interrupted may hold a lock.
            (sender := threading.Thread(target=send, daemon=True)).start()
            sender.join(_SECONDS_TO_SEND)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def is_ours() -> bool:
        return signal.getsignal(signal.SIGTERM) is on_sigterm

    def step_aside() -> None:
        with ignoring(OSError):
            notes.unlink()

    def step_aside_once_replaced() -> None:
        while is_ours():
            time.sleep(_SECONDS_TO_REACT / 4)
        step_aside()

    def undo_in_child() -> None:
        if is_ours():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.set_wakeup_fd(-1)

    def install() -> None:
        if signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
            return
        file = os.open(notes, os.O_CREAT | os.O_WRONLY | os.O_NONBLOCK, 0o600)
        if (taken := signal.set_wakeup_fd(file)) != -1:
            signal.set_wakeup_fd(taken)
            os.close(file)
            return
        signal.signal(signal.SIGTERM, on_sigterm)
        os.register_at_fork(after_in_child=undo_in_child)
        start_thread(step_aside_once_replaced, "parsewatch-reprieve")

    _in_main_thread(install)


def end_the_stuck(directory: Path, send: Callable[[], object]) -> None:
    for notes in directory.glob(f"*{_SUFFIX}"):
        with ignoring(OSError):
            if signal.SIGTERM in notes.read_bytes() and time.time() - notes.stat().st_mtime > _SECONDS_TO_REACT:
                send()
                notes.unlink()
                if is_alive(notes.stem):
                    os.kill(int(notes.stem.split(".")[1]), signal.SIGKILL)


def _in_main_thread(function: Callable[[], None]) -> None:
    """No other may set a handler."""

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)  # type: ignore[untyped-decorator]
    def call(_: object) -> int:
        with ignoring(Exception):
            function()
        return 0

    _pending_calls.append(call)
    ctypes.pythonapi.Py_AddPendingCall(call, None)
