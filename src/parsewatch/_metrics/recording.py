"""From an event to its series."""

import time
from collections.abc import Callable
from typing import Any

from parsewatch._events import UNDERSTOOD, Answer, CallEnd, Loss, Request, Result, Stage
from parsewatch._metrics import catalogue
from parsewatch._metrics.ledger import StepMeter


def _record_answer(answer: Answer, meter: StepMeter) -> None:
    exemplar = answer.trace if answer.trace and UNDERSTOOD[answer.outcome] is False else None
    meter.answers[answer.outcome, answer.model, answer.prompt_version](1, exemplar)
    if answer.offered:
        _record_stage("validation", answer.offered, answer.kept, meter)
    if answer.field_errors:
        for (field, error), times in answer.field_errors.items():
            meter.series(catalogue.FIELD_ERRORS, field, error)(times)


def _record_stage(stage: str, before: float, after: float, meter: StepMeter) -> None:
    count_in, count_out = meter.stages[stage]
    count_in(before)
    count_out(after)
    if before and not after and stage in meter.nothing_kept:
        meter.nothing_kept[stage](1)


def _record_call(call: CallEnd, meter: StepMeter) -> None:
    assert call.result is not None
    meter.calls[call.result](1)
    meter.duration(call.duration)
    if call.items is not None:
        meter.items(call.items)
    elif meter.has_items and call.result not in (Result.RAISED, Result.CANCELLED):
        meter.series(catalogue.UNCOUNTED)(1)
    if call.is_empty_parse:
        meter.series(catalogue.EMPTY_PARSES)(1)
    if call.is_amplified:
        meter.amplified(1)
    if call.has_raised_on_success:
        meter.raised_on_success(1)
    if meter.has_max_silence:
        meter.series(catalogue.LAST_CALL)(time.time())


def _record_loss(loss: Loss, meter: StepMeter) -> None:
    meter.unreadable[loss.is_recovered](1, loss.trace)
    if not loss.is_recovered:
        meter.last_unreadable(time.time())


RECORDERS: dict[type, Callable[[Any, StepMeter], None]] = {
    Answer: _record_answer,
    Loss: _record_loss,
    Stage: lambda stage, meter: _record_stage(stage.name, stage.before, stage.after, meter),
    Request: lambda _, meter: meter.series(catalogue.REQUESTS)(1),
    CallEnd: _record_call,
}
