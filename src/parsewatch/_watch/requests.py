"""Requests to a model that have brought no answer. Each is a lost answer unless a retry or a verb speaks for it."""

from parsewatch._outcomes import Outcome
from parsewatch._reading.reading import Reading
from parsewatch._runtime import runtime
from parsewatch._watch.answers import count_answer, next_order
from parsewatch._watch.state import CallState

_MAX_UNANSWERED = 10_000


def note_unanswered(call: CallState, prompt_digest: int, outcome: Outcome) -> None:
    with runtime.lock:
        call.unanswered = unanswered = call.unanswered or {}
        if not call.is_closed and len(unanswered) < _MAX_UNANSWERED:
            unanswered[prompt_digest] = (next_order(), outcome)


def note_answered(call: CallState, prompt_digest: int | None = None) -> None:
    """With no digest: a verb has spoken, for the latest."""
    if call.unanswered:
        with runtime.lock:
            call.unanswered.pop(next(reversed(call.unanswered), 0) if prompt_digest is None else prompt_digest, None)


def count_unanswered(call: CallState) -> None:
    unanswered, call.unanswered = call.unanswered, None
    for order, outcome in list((unanswered or {}).values()):
        count_answer(call, call.options.step, Reading(outcome), order=order)
