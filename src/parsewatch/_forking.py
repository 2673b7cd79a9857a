"""Keeping a forked child from inheriting a lock that it would hang on."""

import codecs
import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

# Each is a module, which would otherwise be imported at its first use: the first by sockets.
for _codec in ("idna", "utf-16", "utf-16-be"):
    codecs.lookup(_codec)


class cached_property(Generic[Value]):
    """Before Python 3.12, that of functools holds one lock for all instances while it works."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


class ForkBarrier:
    """A lock that no fork happens under."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=lambda: self.lock.acquire(),
                after_in_parent=lambda: self.lock.release(),
                after_in_child=self._renew,
            )

    def _renew(self) -> None:
        self.lock = threading.RLock()


# Made at import: one that is made during a fork would be released without having been taken.
barrier = ForkBarrier()
