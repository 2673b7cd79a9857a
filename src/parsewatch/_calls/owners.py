"""The task or thread that an attempt was made in."""

import sys
import threading
import weakref
from typing import Any

from parsewatch._interrupts import pass_interrupt

Owner = weakref.ref[Any]
"""Weak, since a task holds its result."""


def current_owner() -> Owner:
    return weakref.ref(current_task() or threading.current_thread())


def current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    try:
        return asyncio.current_task(asyncio.get_running_loop()) if asyncio else None
    except (RuntimeError, AttributeError) as error:  # No loop is running, or asyncio is still being imported.
        pass_interrupt(error)
        return None


def has_finished(owner: Owner) -> bool:
    runner = owner()
    return runner is None or (not runner.is_alive() if isinstance(runner, threading.Thread) else bool(runner.done()))
