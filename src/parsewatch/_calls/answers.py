"""Counting one answer: in the metrics, the open calls, the span, the log and the sinks."""

import itertools
import sys
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from parsewatch._calls.capturing import capture_answer
from parsewatch._calls.retries import hold_or_lose
from parsewatch._calls.state import MAX_LISTED_ANSWERS, CallState, Entry, Prompt
from parsewatch._events import UNDERSTOOD, Outcome
from parsewatch._export.telemetry import API_MODULE
from parsewatch._metrics import catalogue
from parsewatch._metrics.ledger import StepMeter, as_label
from parsewatch._reading.reading import AnyReading
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import Shape
from parsewatch._runtime import runtime

if TYPE_CHECKING:
    from parsewatch._receipts import AnswerRecord

next_order = itertools.count().__next__
last_loose_failure: ContextVar[str | None] = ContextVar("parsewatch.loose_failure", default=None)
"""The step of the last answer read outside any call, if it was unreadable."""

NO_REPLY = Reply("")


def count_answer(
    call: CallState | None,
    step: str,
    reading: AnyReading,
    reply: Reply = NO_REPLY,
    shape: Shape | None = None,
    *,
    order: int | None = None,
    prompt: Prompt | None = None,
    pick: str | None = None,
    was_raised: bool = False,
) -> None:
    """`shape` is None for an answer that was not read as JSON."""
    meter = runtime.meters.get(step) or runtime.meter(step)
    outcome, offered, kept = reading.outcome, reading.offered, len(reading.items)
    is_unreadable = UNDERSTOOD[outcome] is False
    model, version = reply.model, None
    if call is not None:
        model, version = reply.model or call.options.model_name, call.options.prompt_version

    trace = mark_span(meter, outcome, model, reply.stop) if API_MODULE in sys.modules else None
    if is_unreadable:
        meter.answers[outcome, model, version](1.0, trace)
        hold_or_lose(call, meter, trace)
    else:
        meter.answers[outcome, model, version](1.0)
    if offered:
        count_stage(call, meter, "validation", offered, kept)
    if reading.field_errors:
        for (field, error), times in reading.field_errors.items():
            meter.series(catalogue.FIELD_ERRORS, field, error)(times)
    if call is None:
        if is_unreadable or last_loose_failure.get():
            last_loose_failure.set(step if is_unreadable else None)
        if not (is_unreadable or runtime.sinks or runtime.capture):
            return

    fixture = None
    if runtime.capture and runtime.capture.wants(outcome, is_lost=call is not None and call.parser_lost_all):
        with runtime.guard("cannot capture an answer", meter.label):
            fixture = capture_answer(call, meter, reading, reply, model, shape, prompt, pick)
    length = None if reply is NO_REPLY else reply.length()
    order = next_order() if order is None else order
    entry = Entry(order, meter.label, outcome, length, reply.stop, offered, kept, model and as_label(model), fixture)
    if call is not None:
        _tell_calls(call, entry, was_raised)
    if is_unreadable and runtime.log.admit(meter.label, outcome.value):
        runtime.log.write(**_fields(entry), prompt_version=version and as_label(version), **(trace or {}))
    if runtime.sinks:
        runtime.emit(as_record(entry))


def count_stage(call: CallState | None, meter: StepMeter, stage: str, before: float, after: float) -> None:
    count_in, count_out = meter.stages[stage]
    count_in(before)
    count_out(after)
    if before and not after and stage in meter.nothing_kept:
        meter.nothing_kept[stage](1)
    if call is not None:
        call.add_stage(stage, before, after)


def mark_span(meter: StepMeter, outcome: Outcome, model: str | None, stop: str | None) -> dict[str, str] | None:
    if (bridge := runtime.bridge()) is None:
        return None
    try:
        return bridge.mark_span(meter.label, outcome, model, stop)
    except Exception as error:
        runtime.problem("internal_error", "cannot write to the current span", error)
        return None


def as_record(entry: Entry) -> "AnswerRecord":
    from parsewatch._receipts import AnswerRecord

    return AnswerRecord(**_fields(entry))


def _fields(entry: Entry) -> dict[str, Any]:
    fields = entry._asdict()
    del fields["order"]
    return {**fields, "outcome": entry.outcome.value, "understood": UNDERSTOOD[entry.outcome]}


def _tell_calls(innermost: CallState, entry: Entry, was_raised: bool) -> None:
    understood = UNDERSTOOD[entry.outcome]
    for call in innermost.lineage():
        call.is_explained = True
        if call.entries is None:
            call.entries = [entry]
        elif len(call.entries) < MAX_LISTED_ANSWERS:
            call.entries.append(entry)
        else:
            call.omitted += 1
        if understood is None:
            continue
        call.answers += 1
        if not understood:
            call.unreadable += 1
        elif entry.offered or entry.outcome is Outcome.EMPTY_RESULT:
            call.kept_entries = (call.kept_entries or 0) + entry.kept
        if entry.order > call.last_order:
            call.last_order, call.last_outcome, call.last_was_raised = entry.order, entry.outcome, was_raised
