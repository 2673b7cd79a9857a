"""Why a request was cancelled: its time ran out, or it lost a race."""

import time
from typing import Any

from _parsewatch_boot.stacks import current_task
from parsewatch._calls.owners import timer_of

# A race is called off as soon as it is won. A deadline comes after a wait.
PROMPT_SECONDS = 0.05


def idle_clock() -> float:
    """It runs only while this thread waits, so the application's work on the winner's answer does not move it."""
    return time.monotonic() - time.thread_time()


class Deadline:
    """Made when a request is sent, to tell later whether asyncio's `wait_for` or `timeout` ended it."""

    def __init__(self) -> None:
        self.follow()
        self._has_expired = False
        self._cancelled_task: Any = None

    def follow(self) -> None:
        """Before each wait, since every part of a stream can have a deadline of its own."""
        self._timer = timer_of(current_task())

    def note_cancellation(self) -> None:
        self._has_expired = self._timer is not None and self._timer.done() and not self._timer.cancelled()
        self._cancelled_task = current_task()

    @property
    def has_passed(self) -> bool:
        """A timeout inside a task takes its cancellation back, and the task goes on."""
        task = self._cancelled_task
        goes_on = task is not None and not task.cancelled() and not getattr(task, "cancelling", int)()
        return self._has_expired or goes_on
