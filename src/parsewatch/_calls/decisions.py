"""An agent's decision to speak or stay silent."""

from contextvars import ContextVar
from typing import Any

from parsewatch._calls.options import UNNAMED
from parsewatch._calls.state import CallState
from parsewatch._metrics import catalogue
from parsewatch._runtime import runtime

_last_loose_failure: ContextVar[str | None] = ContextVar("parsewatch.loose_failure", default=None)
"""The step of the last answer read outside any call, if it was unreadable."""


def note_loose_answer(step: str, *, is_unreadable: bool) -> None:
    if is_unreadable or _last_loose_failure.get():
        _last_loose_failure.set(step if is_unreadable else None)


def count_decision(call: CallState | None, step: str, did_speak: Any) -> None:
    did_speak = did_speak.tolist() if hasattr(did_speak, "tolist") else did_speak  # NumPy's bool
    meter = runtime.meter(step)
    if did_speak is not True and follows_unreadable(call, meter.label):
        return
    if not isinstance(did_speak, bool):
        raise TypeError
    meter.series(catalogue.DECISIONS, "spoke")(int(did_speak))
    meter.series(catalogue.DECISIONS, "silent")(int(not did_speak))


def follows_unreadable(call: CallState | None, step: str) -> bool:
    if call is not None:
        return call.tally.last is not None and call.tally.last.outcome.understood is False
    # Unnamed answers and decisions need have nothing to do with each other.
    follows = step != UNNAMED and _last_loose_failure.get() == step
    _last_loose_failure.set(None)
    return follows
