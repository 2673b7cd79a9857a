"""Holding a fork back while another thread imports something for us. The child would hang on that module's lock."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

_MOST_SECONDS = 5


def wait_for_imports_before_forks() -> None:
    """The last hook to be registered runs first, before others take locks that an import may need."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_wait)


def _wait() -> None:
    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline and any(map(_imports_for_us, sys._current_frames().values())):
        time.sleep(0.005)


def _imports_for_us(frame: FrameType | None) -> bool:
    is_importing = False
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module == __name__:  # The thread that forks.
            return False
        if is_importing and module.startswith(("parsewatch.", "_parsewatch_boot.loading")):
            return True
        is_importing, frame = is_importing or frame.f_code.co_filename.startswith("<frozen importlib"), frame.f_back
    return False
