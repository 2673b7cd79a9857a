"""A call while it is open, and which call is current."""

import os
import weakref
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from time import perf_counter
from typing import Any, TypeVar

from parsewatch._calls.collecting import is_collecting
from parsewatch._calls.options import UNNAMED, Options
from parsewatch._calls.tally import Tally
from parsewatch._events import CallEnd, Prompt

_MOST_REMEMBERED = 256

Handle = TypeVar("Handle")


class CallState:
    is_closed = False
    was_cancelled = False
    is_skipped = False
    is_explained = False
    """Something here or in a nested call speaks for it, so its return value need not."""
    parsed: Any = None
    """The attempt that it was last heard to parse."""
    prompt: Prompt | None = None
    end: CallEnd | None = None
    argument: Any = None
    """The attempt that its `answer_arg` speaks of, while the function runs."""
    verdict_before_parsing: object = None
    _handle: Callable[[], Any] | None = None
    counted_lately: deque[Any] | None = None
    """In an outermost call: attempts that never had to wait, which a parser or an exception can yet be about."""

    def __init__(self, options: Options, arguments: tuple[Any, ...] = ()) -> None:
        self.options = options
        self.arguments = arguments
        self.parent = _first_open(current_call.get())
        self.tally = Tally()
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

    def explain(self) -> None:
        call: CallState | None = self
        while call is not None:
            call.is_explained, call = True, call.parent

    def note_parse(self, attempt: Any) -> None:
        for call in self.lineage():
            call.parsed = attempt

    def skip(self) -> None:
        self.is_skipped = True
        self.explain()

    def skips(self, step: object) -> bool:
        return self.is_skipped and not self.is_closed and step_name(self, step) == self.options.step

    def attach(self, prompt: Prompt) -> None:
        self.prompt = prompt

    def start_parsing(self, argument: Any, verdict: object) -> None:
        self.argument, self.verdict_before_parsing = argument, verdict

    def handle(self, make: Callable[["CallState"], Handle]) -> Handle:
        """The one object that stands for it in the user's code. Held weakly, as it holds the call."""
        handle: Handle | None = self._handle() if self._handle else None
        if handle is None:
            self._handle = weakref.ref(handle := make(self))
        return handle

    def remember(self, attempt: Any) -> None:
        self.counted_lately = self.counted_lately or deque(maxlen=_MOST_REMEMBERED)
        self.counted_lately.append(attempt)

    def close(self, *, was_cancelled: bool = False) -> None:
        self.is_closed, self.was_cancelled = True, was_cancelled
        self.argument = self.parsed = self.counted_lately = None
        self.arguments = ()
        self.parent = self.parent and _first_open(self.parent)

    def conclude(self, end: CallEnd) -> None:
        self.end = end


def _first_open(call: CallState | None) -> CallState | None:
    """A task that starts its own successor would otherwise keep every call before it."""
    while call is not None and call.is_closed:
        call = call.parent
    return call


current_call: ContextVar[CallState | None] = ContextVar("parsewatch.call", default=None)


def set_current(call: CallState | None) -> None:
    """For code that the garbage collector may run, by closing a generator or a coroutine."""
    if not is_collecting():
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


def step_name(call: CallState | None, step: object) -> str:
    if step is None or step == "":
        return UNNAMED if call is None else call.options.step
    return step if type(step) is str else str(getattr(step, "value", step))


def _leave_parents_calls() -> None:
    # A forked worker inherits the open calls and never closes them, so nothing may wait for that.
    if call := current_call.get():
        for each in call.lineage():
            each.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_parents_calls)
