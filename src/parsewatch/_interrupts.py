"""Telling an exception that the application's signal handler raised from a fault of our own.

A handler runs in the middle of whatever code is running, ours included, and what it raises must reach the
application: a SIGALRM timeout, or Celery's soft time limit.
"""

import inspect
import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


def pass_interrupt(error: BaseException) -> None:
    """Call this first in every `except` block that goes on."""
    if is_interrupt(error):
        raise error


@contextmanager
def ignoring(kind: type[Exception]) -> Iterator[None]:
    """`contextlib.suppress`, except for interrupts."""
    try:
        yield
    except kind as error:
        pass_interrupt(error)


@contextmanager
def putting_off_sigterm() -> Iterator[None]:
    """For an exit that must not stop half way. A pool ends its workers just as they count what waits."""
    handler = signal.getsignal(signal.SIGTERM) if threading.current_thread() is threading.main_thread() else None
    received: list[int] = []
    if handler is not None:
        signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield
    finally:
        if handler is not None:
            signal.signal(signal.SIGTERM, handler)
        for number in received:
            os.kill(os.getpid(), number)


def is_interrupt(error: BaseException) -> bool:
    below = error.__traceback__ and error.__traceback__.tb_next
    return below is not None and any(_handlers_arguments(frame) for frame, _ in traceback.walk_tb(below))


def is_handling(number: int) -> bool:
    """Whether the application's handler for that signal is running."""
    stack = traceback.walk_stack(inspect.currentframe())
    return any(isinstance(each, int) and each == number for frame, _ in stack for each in _handlers_arguments(frame))


def _handlers_arguments(frame: FrameType) -> list[object]:
    """Empty unless it is a signal handler's.

    That is known by being handed the frame that it interrupted, which holds even if it has since been uninstalled.
    """
    code = frame.f_code
    if frame.f_back is None or (code.co_argcount < 2 and not code.co_flags & inspect.CO_VARARGS):
        return []
    names, rest, _, values = inspect.getargvalues(frame)
    arguments = [values.get(name) for name in names]
    if rest and isinstance(values.get(rest), tuple):
        arguments += values[rest]
    return arguments if any(argument is frame.f_back for argument in arguments) else []
