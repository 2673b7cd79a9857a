"""Running something at exit, and something more once the application has had its last say."""

import atexit
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps

Action = Callable[[], None]

_POOLS = ("multiprocessing.util", "billiard.util")


class _Last:
    """atexit lets go of its handlers when all of them have run, which is the only way to come after earlier ones."""

    def __init__(self, last: Action) -> None:
        self._last = last
        self._is_exiting = False  # multiprocessing drops the handlers that a worker inherits.

    def __call__(self) -> None:
        self._is_exiting = True

    def __del__(self) -> None:
        if self._is_exiting:
            self._last()


def at_exit(first: Action, last: Action) -> None:
    # Apart, since a traceback made in `first` would hold its callers, and delay `last` until threads have stopped.
    atexit.register(first)
    atexit.register(_Last(last))


def at_workers_exit(first: Action, last: Action) -> None:
    """A pool's worker may skip atexit, but runs its finalizers: those below 0 once it has joined its children."""
    for finalize in {sys.modules[name].Finalize for name in _POOLS if name in sys.modules}:
        finalize(None, first, exitpriority=0)
        finalize(None, _after_other_threads, [last], exitpriority=-1)


@cache
def at_uvicorns_exit(action: Action) -> None:
    """After a clean shutdown it raises the SIGTERM that stopped it again, so that no exit handler runs."""
    raise_signal = signal.raise_signal

    @wraps(raise_signal)
    def act_and_raise(number: int, /) -> None:
        try:
            if number == signal.SIGTERM and signal.getsignal(number) is signal.SIG_DFL:
                action()
        finally:
            raise_signal(number)

    signal.raise_signal = act_and_raise


def _after_other_threads(action: Action) -> None:
    """Before Python 3.13, a worker waits for its threads only after its finalizers, in `threading._shutdown`."""
    if all(each.daemon or each is threading.current_thread() for each in threading.enumerate()):
        action()
        return
    wait_for_threads = vars(threading)["_shutdown"]

    def wait_and_act() -> None:
        wait_for_threads()
        action()

    vars(threading)["_shutdown"] = wait_and_act
