"""Naming a place in the application's code."""

from collections.abc import Iterable
from types import FrameType

from _parsewatch_boot.stacks import describe


def place_of(frames: Iterable[tuple[FrameType, int]]) -> str | None:
    """`module:line` of the first frame that is not Python's, an SDK's or a framework's."""
    return next((f"{module[0]}:{line}" for frame, line in frames if (module := describe(frame))), None)
