"""A lock that no fork happens under, for code that takes locks which a child would inherit and hang on."""

import os
import threading


class ForkBarrier:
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
