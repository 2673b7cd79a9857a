"""The operating system's threads, also where gevent has put greenlets in their place."""

import _thread
import sys
import threading
from collections.abc import Callable
from typing import Any

from _parsewatch_boot.forks import importing


def unpatched(name: str) -> Any:
    """Something in `_thread`."""
    monkey = sys.modules.get("gevent.monkey")
    return monkey.get_original("_thread", name) if monkey else getattr(_thread, name)


def start_thread(function: Callable[[], None], name: str) -> None:
    """Raises RuntimeError while the interpreter exits."""
    if (start := unpatched("start_new_thread")) is _thread.start_new_thread:
        threading.Thread(target=function, name=name, daemon=True).start()
    else:
        # A greenlet would never run in gunicorn's master, and would live on in its workers.
        start(_beside_gevent, (function,))


def _beside_gevent(function: Callable[[], None]) -> None:
    with importing:  # gevent loads its loop and its resolver on first use.
        _ = sys.modules["gevent"].get_hub().resolver
    function()
