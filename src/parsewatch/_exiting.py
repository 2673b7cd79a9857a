"""Running something at exit, and something more once the application has had its last say."""

import atexit
import sys
import threading
from collections.abc import Callable

Action = Callable[[], None]


class _Last:
    """atexit lets go of its handlers when all of them have run, which is the only way to come after earlier ones."""

    def __init__(self, first: Action, last: Action) -> None:
        self._first, self._last = first, last
        self._is_exiting = False  # multiprocessing drops the handlers that a worker inherits.

    def __call__(self) -> None:
        self._is_exiting = True
        self._first()

    def __del__(self) -> None:
        if self._is_exiting:
            self._last()


def at_exit(first: Action, last: Action) -> None:
    atexit.register(_Last(first, last))


def at_workers_exit(first: Action, last: Action) -> None:
    """A pool's worker may skip atexit, but runs its finalizers: those below 0 once it has joined its children."""
    for name in ("multiprocessing.util", "billiard.util"):
        if name in sys.modules:
            sys.modules[name].Finalize(None, first, exitpriority=0)
            sys.modules[name].Finalize(None, _after_other_threads, [last], exitpriority=-1)


def _after_other_threads(action: Action) -> None:
    """Before Python 3.13, a worker waits for its threads only after its finalizers."""

    def others() -> list[threading.Thread]:
        own = threading.main_thread(), threading.current_thread()
        return [each for each in threading.enumerate() if each.is_alive() and not each.daemon and each not in own]

    def wait() -> None:
        while running := others():
            running[0].join()
        action()

    if others():
        threading.Thread(target=wait, name="parsewatch-exit").start()
    else:
        action()
