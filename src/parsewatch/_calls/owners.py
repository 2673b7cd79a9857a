"""The task or thread that an attempt was made in."""

import threading
import weakref
from contextvars import ContextVar
from typing import Any

from _parsewatch_boot.stacks import current_task

Owner = weakref.ref[Any]
"""Weak, since a task holds its result."""


class Errand:
    """One run of a bound function. A pool's thread runs many, which have nothing to do with each other."""


errand: ContextVar[Errand | None] = ContextVar("parsewatch.errand", default=None)


def current_owner() -> Owner:
    task = current_task()
    # To the application, what it awaits with a deadline runs in its own task, as from Python 3.12 on it does.
    while task is not None and (timer := timer_of(task)) is not None and (waking := _callbacks(timer)):
        task = getattr(waking[0], "__self__", None)
    return weakref.ref(task or errand.get() or threading.current_thread())


def timer_of(task: Any) -> Any:
    """Before Python 3.12, `wait_for` runs its coroutine as a task, and waits on a future that its timer ends.

    Nothing public leads from that task to that future.
    """
    for callback in _callbacks(task):
        if getattr(getattr(callback, "func", None), "__name__", "") == "_release_waiter":
            return callback.args[0]
    return None


def _callbacks(future: Any) -> list[Any]:
    return [callback for callback, _ in getattr(future, "_callbacks", None) or ()]


def may_have_handed_over(owner: Owner | None) -> bool:
    """Whether its results may be with another by now. A pool's thread lives on after it has returned them."""
    runner = owner() if owner else None
    return runner is None or isinstance(runner, threading.Thread | Errand) or bool(runner.done())
