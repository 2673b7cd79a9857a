"""Keeping forks and our late imports apart. A child that is forked in the middle of an import hangs on that module."""

import os
import time
from _thread import get_ident

# Where the two would wait for each other for ever, through some lock of the application's.
_MOST_SECONDS = 30

_importers: list[int] = []
_forkers: list[int] = []
_is_hooked = False


class _Importing:
    """Not a lock, since two threads that import must not wait for each other: each may hold a module's lock."""

    def __enter__(self) -> None:
        _enter(_importers, _forkers)

    def __exit__(self, *_: object) -> None:
        _leave(_importers)


importing = _Importing()


def hold_forks_during_imports() -> None:
    """Call it once `logging` is imported. Then we wait before a fork takes its lock, which imports need."""
    global _is_hooked
    if hasattr(os, "register_at_fork") and not _is_hooked:
        _is_hooked = True
        os.register_at_fork(
            before=lambda: _enter(_forkers, _importers),
            after_in_parent=lambda: _leave(_forkers),
            after_in_child=_forget_other_threads,
        )


def _forget_other_threads() -> None:
    _forkers.clear()
    _importers[:] = [each for each in _importers if each == get_ident()]


def _enter(own: list[int], others: list[int]) -> None:
    """Each side signs in before it looks, so at least one sees the other."""
    me, deadline = get_ident(), time.monotonic() + _MOST_SECONDS
    own.append(me)
    while others and set(others) != {me}:
        _leave(own)
        time.sleep(0.002)
        own.append(me)
        if time.monotonic() > deadline:
            others.clear()


def _leave(own: list[int]) -> None:
    if (me := get_ident()) in own:
        own.remove(me)
