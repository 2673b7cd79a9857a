"""What is known about a call while it is open."""

import gc
import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from time import perf_counter
from typing import Any, NamedTuple

from parsewatch._calls.options import UNNAMED, Options
from parsewatch._events import Outcome, Result
from parsewatch._metrics.ledger import StepMeter
from parsewatch._reading.reading import AnyReading
from parsewatch._reading.reply import Reply

MAX_LISTED_ANSWERS = 1000
_MAX_STAGES = 50
_MAX_REMEMBERED_ERRORS = 256


class Entry(NamedTuple):
    """An answer as a receipt lists it. The fields after `order` are those of AnswerRecord."""

    order: int
    step: str
    outcome: Outcome
    length: int | None = None
    finish_reason: str | None = None
    offered: int = 0
    kept: int = 0
    model: str | None = None
    fixture: str | None = None


class Prompt(NamedTuple):
    content: Any = None
    params: dict[str, Any] | None = None


class Completion(NamedTuple):
    """An answer that `instrument` saw. It waits to be counted, since `read` may yet take it."""

    order: int
    seen_at: float
    digest: int
    reading: AnyReading
    reply: Reply
    prompt: Prompt | None
    may_be_tool_turn: bool


class CallState:
    """What every call uses is set in `__init__`, where it is fastest to reach. The rest defaults from the class."""

    is_skipped = False
    public: Any = None

    # These take in nested calls.
    answers = 0
    unreadable = 0
    recovered = 0
    side_requests = 0
    """Requests that were not meant to bring an answer: tool turns, embeddings."""
    last_order = -1
    last_outcome: Outcome | None = None
    last_was_raised = False
    entries: list[Entry] | None = None
    omitted = 0
    kept_entries: int | None = None
    stages: dict[str, list[float]] | None = None

    argument: tuple[AnyReading, Reply, Completion | None] | None = None
    parser_error: AnyReading | None = None
    """What the last exception that the parser swallowed says about `argument`."""
    parser_lost_all = False
    held_since = 0.0
    held: Counter[StepMeter] | None = None
    """Unreadable answers that wait for this retrying call to tell whether they were recovered."""
    errors: deque[tuple[BaseException, bool]] | None = None
    """Exceptions that were already counted, and whether they came out of a nested call."""
    completions: deque[Completion] | None = None
    counted_digests: dict[int, tuple[bool, int]] | None = None
    open_streams: set[Callable[[], None]] | None = None
    unanswered: dict[int, tuple[int, Outcome, Any]] | None = None
    """By the digest of the prompt: the order, the outcome and the asyncio task of its last request."""
    prompt: Prompt | None = None

    def __init__(self, options: Options) -> None:
        self.options = options
        self.parent = _get_current()
        if self.parent is not None:
            self.forget_closed_parents()
        self.result: Result | None = None
        self.items: int | None = None
        self.fallback: Outcome | None = None
        self.is_closed = False
        self.is_explained = False
        """Something here or in a nested call speaks for it, so its return value need not."""
        self.requests = 0
        self.fixtures: list[str] | None = None
        self.started = perf_counter()

    def lineage(self) -> list["CallState"]:
        """This call and those around it, as far as they are open."""
        calls = []
        call: CallState | None = self
        while call is not None:
            if not call.is_closed:
                calls.append(call)
            call = call.parent
        return calls

    def skips(self, step: str | None) -> bool:
        return self.is_skipped and not self.is_closed and step in (None, self.options.step)

    def forget_closed_parents(self) -> None:
        """A task that starts its own successor would otherwise keep every call before it."""
        while self.parent is not None and self.parent.is_closed:
            self.parent = self.parent.parent

    def add_stage(self, stage: str, before: float, after: float) -> None:
        for call in self.lineage():
            call.stages = stages = call.stages or {}
            counts = stages.setdefault(stage if stage in stages or len(stages) < _MAX_STAGES else "other", [0, 0])
            counts[0] += before
            counts[1] += after

    def remember(self, error: BaseException, *, escaped: bool) -> None:
        self.errors = self.errors or deque(maxlen=_MAX_REMEMBERED_ERRORS)
        self.errors.append((error, escaped))


current_call: ContextVar[CallState | None] = ContextVar("parsewatch.call", default=None)
_get_current = current_call.get


_collecting_thread: int | None = None


def set_current(call: CallState | None) -> None:
    """For code that the garbage collector may run, by closing a generator or a coroutine."""
    if _collecting_thread is None or _collecting_thread != threading.get_ident():
        current_call.set(call)


async def awaited_in(call: CallState, coroutine: Awaitable[Any]) -> Any:
    outside = current_call.get()
    current_call.set(call)
    try:
        return await coroutine
    finally:
        # The collector closes an abandoned coroutine in whatever context happens to be running.
        if current_call.get() is call:
            set_current(outside)


def _note_collection(phase: str, _info: object) -> None:
    global _collecting_thread
    _collecting_thread = threading.get_ident() if phase == "start" else None


# There, a collection can start inside ContextVar.set, and a second set within it crashes the interpreter.
if sys.version_info < (3, 12):
    gc.callbacks.append(_note_collection)


def step_name(call: CallState | None, step: object) -> str:
    if step is None or step == "":
        return UNNAMED if call is None else call.options.step
    return step if type(step) is str else str(getattr(step, "value", step))


def _leave_parents_calls() -> None:
    # A forked worker inherits the open calls and never closes them, so nothing may wait for that.
    if call := current_call.get():
        for each in call.lineage():
            each.is_closed, each.held, each.completions = True, None, None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_parents_calls)
