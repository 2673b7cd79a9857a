"""What the patched libraries call on, under `parsewatch run` or after `instrument()` with no argument."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

from _parsewatch_boot.forks import importing
from parsewatch._runtime import runtime
from parsewatch._wire import taps


@cache
def handler(library: str, name: str) -> Callable[..., Any]:
    """A model is about to be asked, so from now on what the application parses matters."""
    taps.install()
    with importing:
        function: Callable[..., Any] = getattr(importlib.import_module(f"parsewatch._wire.seams.{library}"), name)
    return function


def report_moved(seam: str, error: Exception) -> None:
    detail = f"{seam} is not as parsewatch expects it, and is not watched; upgrade parsewatch"
    runtime.problem("internal_error", detail, error)
