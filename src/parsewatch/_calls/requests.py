"""Requests to a model that have brought no answer. Each is a lost answer unless a retry or a verb speaks for it."""

import sys
from typing import Any

from parsewatch._calls.answers import count_answer, next_order
from parsewatch._calls.state import CallState
from parsewatch._events import Outcome
from parsewatch._reading.reading import Reading
from parsewatch._runtime import runtime

_MAX_UNANSWERED = 10_000


def note_unanswered(call: CallState, prompt_digest: int, outcome: Outcome) -> None:
    with runtime.lock:
        call.unanswered = unanswered = call.unanswered or {}
        if not call.is_closed and len(unanswered) < _MAX_UNANSWERED:
            unanswered[prompt_digest] = (next_order(), outcome, _current_task())


def note_answered(call: CallState, prompt_digest: int | None = None) -> None:
    """With no digest: a verb has spoken, for the latest."""
    if call.unanswered:
        with runtime.lock:
            call.unanswered.pop(next(reversed(call.unanswered), 0) if prompt_digest is None else prompt_digest, None)


def count_unanswered(call: CallState) -> None:
    unanswered, call.unanswered = call.unanswered, None
    for order, outcome, task in list((unanswered or {}).values()):
        if task is None or task.done() or task is _current_task():
            count_answer(call, call.options.step, Reading(outcome), order=order)
        else:
            call.is_explained = True  # Still in flight; its completion is counted when it comes.


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    try:
        return asyncio and asyncio.current_task()
    except RuntimeError:  # No loop is running.
        return None
