"""A call, as users see it."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from parsewatch._calls.book import book
from parsewatch._calls.owners import Errand, errand
from parsewatch._calls.state import CallState, awaited_in, current_call
from parsewatch._events import CallEnd, Prompt
from parsewatch._hooks.records import receipt_of
from parsewatch._metrics.ledger import as_label
from parsewatch._runtime import runtime

if TYPE_CHECKING:
    from parsewatch._receipts import Receipt

Function = TypeVar("Function", bound=Callable[..., Any])


class Call:
    """One run of a step. `with pw.watch(...)` and `pw.current()` give it to you."""

    def __init__(self, state: CallState) -> None:
        self._state = state

    @property
    def step(self) -> str:
        return self._state.options.step

    @property
    def receipt(self) -> "Receipt":
        """What has happened so far. It holds no model text, so it can be stored beside the event."""
        state = self._state
        end = state.end or CallEnd(as_label(state.options.step), None, 0.0)
        with book.lock:
            latest = state.tally.describe(end.step, end.result, end.duration, end.items)
        return receipt_of(latest if latest.answers or state.end is None else end)

    def bind(self, function: Function) -> Function:
        """`function`, made to count towards this call from any thread: `pool.map(call.bind(work), chunks)`."""
        state = self._state

        @functools.wraps(function)
        def bound(*args: Any, **kwargs: Any) -> Any:
            token, errand_token = current_call.set(state), errand.set(Errand())
            try:
                returned = function(*args, **kwargs)
            finally:
                current_call.reset(token)
                errand.reset(errand_token)
            return awaited_in(state, returned) if inspect.iscoroutine(returned) else returned

        return cast(Function, bound)

    def attach(self, *, prompt: Any = None, params: Mapping[str, Any] | None = None) -> None:
        """Give the prompt and sampling parameters for captured fixtures. While capture is off, nothing is kept."""
        if runtime.capture:
            with runtime.guard("attach() takes params as a mapping", self.step):
                earlier = self._state.prompt or Prompt()
                content = earlier.content if prompt is None else prompt
                self._state.attach(Prompt(content, earlier.params if params is None else dict(params)))

    def __repr__(self) -> str:
        return f"Call(step={self.step!r})"


def current() -> Call | None:
    """The innermost open call, if there is one."""
    state = current_call.get()
    calls = [] if state is None else state.lineage()
    return calls[0].handle(Call) if calls else None
