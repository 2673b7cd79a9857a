"""What is known of an attempt as a request on the wire, apart from its answer."""

import math
from typing import Protocol

from parsewatch._calls import clock
from parsewatch._calls.cancellation import PROMPT_SECONDS, Deadline, idle_clock
from parsewatch._calls.questions import Question
from parsewatch._calls.state import CallState

# Different questions race only if they start together. In a busy batch, some request has always just ended.
_START_SECONDS = 1.0


class Listener(Protocol):
    """A response that the application is still reading."""

    def text(self) -> str: ...
    def is_left(self) -> bool: ...
    def judge_so_far(self) -> None: ...


class Sent:
    listener: Listener | None = None
    ended_at: float | None = None
    parts: tuple[str, ...] = ()
    """The text of each choice and tool call."""
    is_tool_turn = False
    error: str | None = None
    """Why no completion came: an HTTP status or an exception's class."""
    was_cancelled = False
    failing_since: float | None = None
    """When the first of the requests failed that this one retries, if none of them brought a completion."""
    is_retried_well = False
    is_retry_counted = False
    _heard_at: float | None = None
    _is_given_up = False
    """It lost a race, or no call was left to wait for it."""
    _is_called_timeout = False

    def __init__(self, call: CallState | None, question: Question, deadline: Deadline | None) -> None:
        self.question = question
        self.calls = call.lineage() if call else []
        """Those that were open around the request, innermost first."""
        self.is_own_call = call is None
        self.at = clock.now()
        self._deadline = deadline

    def follow(self, failed: "Sent") -> None:
        self.failing_since = failed.failing_since or failed.ended_at

    def listen(self, listener: Listener) -> None:
        self.listener, self._heard_at = listener, self._idle_time()

    def end(self, parts: tuple[str, ...] = (), *, is_tool_turn: bool = False) -> None:
        self.parts, self.is_tool_turn = parts, is_tool_turn
        self.listener, self.ended_at, self._heard_at = None, clock.now(), self._idle_time()

    def fail(self, error: str) -> None:
        self.error = error
        self.end()

    def cancel(self, others: list["Sent"]) -> None:
        if self._deadline is not None:
            self._deadline.note_cancellation()
        self.was_cancelled = True
        is_in_a_call = not all(call.is_closed for call in self.calls)
        self._is_given_up = not is_in_a_call or any(other._has_beaten(self) for other in others)
        self.end()

    def call_timeout(self) -> None:
        """An exception says that its cancellation was a timeout."""
        self._is_called_timeout = True

    def note_retry(self, *, is_good: bool, is_counted: bool) -> None:
        self.is_retried_well, self.is_retry_counted = is_good, is_counted

    @property
    def has_timed_out(self) -> bool:
        """Of a cancelled request: unless it lost a race, or its whole call was cancelled."""
        if self.calls and self.calls[-1].was_cancelled:
            return False
        if self._is_called_timeout or (self._deadline is not None and self._deadline.has_passed):
            return True
        return not self._is_given_up and not any(call.was_cancelled for call in self.calls)

    def is_sample_beside(self, other: "Sent") -> bool:
        """Whether another request with the same messages was out at the same time."""
        overlaps = (other.ended_at or math.inf) > self.at and other.at < (self.ended_at or math.inf)
        return other is not self and overlaps and not other.was_cancelled and self.question.repeats(other.question)

    def _idle_time(self) -> float | None:
        """Only a task's request can be in a race."""
        return None if self._deadline is None else idle_clock()

    def _has_beaten(self, cancelled: "Sent") -> bool:
        """Whether its response came while the other was out: just now, or to the same question."""
        if self.was_cancelled or self._heard_at is None or (self.ended_at or cancelled.at) < cancelled.at:
            return False
        is_just_now = (
            abs(idle_clock() - self._heard_at) < PROMPT_SECONDS and abs(self.at - cancelled.at) < _START_SECONDS
        )
        return is_just_now or (bool(self.parts) and self.question.repeats(cancelled.question))
