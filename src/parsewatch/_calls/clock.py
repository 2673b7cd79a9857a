"""The time that attempts wait by, and a thread that runs only while something waits."""

import atexit
import threading
import time
from collections.abc import Callable

from parsewatch._interrupts import pass_interrupt, putting_off_sigterm

TICK_SECONDS = 0.5

now = time.monotonic


class Clock:
    def __init__(self, tick: Callable[[], None], at_exit: Callable[[], None]) -> None:
        self._tick, self._at_exit = tick, at_exit
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if self._thread is not None and self._thread.is_alive():
            return
        # Last in is first to run, and a meter provider's own exit handler is its last export.
        atexit.unregister(self._exit)
        atexit.register(self._exit)
        self._thread = threading.Thread(target=self._run, name="parsewatch-clock", daemon=True)
        try:
            self._thread.start()
        except RuntimeError as error:  # The interpreter is exiting, which counts what waits.
            pass_interrupt(error)

    def stop(self) -> None:
        self._thread = None

    def _exit(self) -> None:
        with putting_off_sigterm():  # From Python 3.13 on, a pool's workers run exit handlers too.
            self._at_exit()

    def _run(self) -> None:
        while self._thread is threading.current_thread():
            time.sleep(TICK_SECONDS)
            self._tick()
