"""Loading parsewatch itself, once there is a reason to."""

from __future__ import annotations

import sys

from _parsewatch_boot.forks import importing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What a library raises when it is not the version that was expected.
MISMATCH = (ImportError, AttributeError, TypeError)

_is_broken = False
_loaded: dict[tuple[str, str], Any] = {}


def load(module: str, name: str) -> Any:
    """Something in `parsewatch._wire`; None if that cannot be imported."""
    global _is_broken
    if _is_broken or (module, name) in _loaded:
        return _loaded.get((module, name))
    try:
        with importing:
            found = _loaded[module, name] = getattr(__import__(f"parsewatch._wire.{module}", fromlist=[name]), name)
        return found
    except MISMATCH as error:
        _is_broken = True
        if sys.stderr is not None:
            sys.stderr.write(f"parsewatch: {sys.executable} is not watched: cannot import parsewatch: {error}\n")
        return None


def report_moved(seam: str, error: Exception) -> None:
    if report := load("automatic", "report_moved"):
        report(seam, error)
