"""Giving evidence from where the application stands."""

from collections.abc import Iterable
from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.decisions import note_loose_answer
from parsewatch._calls.state import CallState, step_name
from parsewatch._runtime import runtime


def tell(
    attempt: Attempt | None,
    call: CallState | None,
    step: object,
    evidence: dict[str, Any],
    model: object = None,
    names: Iterable[object] = (),
    caught_at: object = None,
) -> Attempt | None:
    """To an attempt, or with None, to a new one. `step` and `model` are what the caller passed, if anything."""
    if attempt is None and call is not None and call.skips(step):
        return None
    # With neither a call nor a step, an attempt keeps its own, and no step is made for nothing.
    label = attempt.step if attempt and not (call or step) else runtime.meter(step_name(call, step)).label
    if attempt is None:
        attempt = Attempt(label, call)
    elif call is not None and not names:
        with book.lock:
            attempt.join(call, label)
    if step or model:
        attempt.rename(label if step else None, None if model is None else str(model))
    book.tell(attempt, call, evidence, names, caught_at)
    if call is None:
        note_loose_answer(attempt.step, is_unreadable=attempt.is_failure)
    return attempt
