"""A call's end: weighing the evidence, naming the result and counting it. Written once for every kind of call."""

import sys
import time
from collections.abc import Iterator
from time import perf_counter
from typing import Any

from parsewatch._calls import completions
from parsewatch._calls.answers import as_record, count_stage, mark_span
from parsewatch._calls.call import receipt_of
from parsewatch._calls.capturing import complete_fixtures
from parsewatch._calls.decisions import count_decision
from parsewatch._calls.errors import count_escaping, is_cancellation
from parsewatch._calls.options import NOT_PASSED, Options, is_number
from parsewatch._calls.requests import count_unanswered
from parsewatch._calls.retries import is_amplified, settle_retries
from parsewatch._calls.state import CallState, Entry
from parsewatch._events import EmptyExtraction, Outcome, Result
from parsewatch._export.telemetry import API_MODULE
from parsewatch._metrics import catalogue
from parsewatch._metrics.ledger import StepMeter
from parsewatch._reading.exceptions import causes
from parsewatch._reading.layout import field_of
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import to_reply
from parsewatch._runtime import runtime

NO_VALUE: Any = object()
"""What a block returns."""

_CONTAINERS = (str, bytes, dict, tuple, set, frozenset)
# Looking a member up on its enum is slow before Python 3.12.
_UNVERIFIED, _UNEXPLAINED_EMPTY, _UNOBSERVED = (
    Outcome.UNVERIFIED,
    Outcome.UNEXPLAINED_EMPTY,
    Result.UNOBSERVED,
)


class Yielded(int):
    """What a generator returns: how many values it yielded."""


def read_argument(call: CallState, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Read `answer_arg` before the function runs, since it may change what it is given."""
    assert call.options.get_answer is not None
    try:
        answer = call.options.get_answer(args, kwargs)
        # A stream or an open file is the function's to consume.
        if answer is not NOT_PASSED and not (reply := to_reply(answer)).is_foreign:
            seen = completions.match(call, reply, or_latest=False)
            call.argument = read_reply(reply, call.options.shape), reply, seen
    except Exception as error:
        runtime.problem("internal_error", "cannot read answer_arg", error, call.options.step)


def close(call: CallState, returned: Any = NO_VALUE, error: BaseException | None = None) -> None:
    """Never raises."""
    duration = perf_counter() - call.started
    options = call.options
    try:
        meter = runtime.meters.get(options.step) or runtime.meter(options.step)
        if options.count is None and type(returned) is list:
            items: int | None = len(returned)
        else:
            items = _count_items(options, returned)
        if error is None and not (call.is_explained or call.requests or options.get_answer):
            result = _UNOBSERVED
        else:
            result = _weigh(call, meter, returned, items, error)
            if returned is NO_VALUE and error is None:
                items = call.kept_entries
        if result is _UNOBSERVED and not call.is_explained and returned is not NO_VALUE:
            is_empty = _is_empty(returned) if items is None else not items
            call.fallback = outcome = _UNEXPLAINED_EMPTY if is_empty else _UNVERIFIED
            meter.answers[(outcome, *options.labels) if options.labels else outcome](1.0)
            if call.parent is not None:
                for outer in call.parent.lineage():
                    outer.is_explained = True

        call.result = result
        call.items = items
        call.is_closed = True
        if call.parent is not None:
            call.forget_closed_parents()
        meter.calls[result](1.0)
        observe_duration, count_items = meter.duration, meter.items
        observe_duration(duration)
        if items is not None:
            count_items(items)
        elif meter.has_items and error is None:
            meter.series(catalogue.UNCOUNTED)(1.0)
        if options.has_max_silence:
            meter.series(catalogue.LAST_CALL)(time.time())
        if options.spoke is not None and error is None:
            _count_spoke(call, returned)
        if API_MODULE in sys.modules:
            _tell_opentelemetry(call, meter, duration)
        if call.fixtures:
            complete_fixtures(call, meter)
        if runtime.sinks:
            if call.fallback is not None:
                runtime.emit(as_record(Entry(0, meter.label, call.fallback)))
            runtime.emit(receipt_of(call))
    except Exception as fault:
        call.is_closed = True
        runtime.problem("internal_error", "cannot close a call", fault)


def _weigh(call: CallState, meter: StepMeter, returned: Any, items: int | None, error: BaseException | None) -> Result:
    """Count the evidence that no verb has counted, best first, and name the result."""
    parser_result = None
    if call.requests:
        completions.settle(call)
    if not call.is_skipped:
        if call.argument is not None and not call.answers:
            parser_result = _weigh_argument(call, meter, returned, items, error)
        if error is not None:
            with runtime.guard("cannot classify an exception", meter.label):
                count_escaping(call, error)
        elif call.unanswered:
            count_unanswered(call)

    ended_well = call.last_outcome is not None and call.last_outcome.understood is True
    if call.options.retrying:
        settle_retries(call, ended_well)
    if is_amplified(call):
        meter.amplified(1)
    call.errors = call.argument = call.counted_digests = None

    if error is not None:
        if is_cancellation(error):
            return Result.CANCELLED
        if ended_well and not any(isinstance(each, EmptyExtraction) for each in causes(error)):
            meter.raised_on_success(1)
        return Result.RAISED
    if parser_result is not None:
        return parser_result
    if not call.unreadable:
        return Result.CLEAN if call.answers else Result.UNOBSERVED
    if call.recovered >= call.unreadable:
        return Result.RECOVERED
    return Result.SWALLOWED if call.unreadable == call.answers else Result.DEGRADED


def _weigh_argument(
    call: CallState, meter: StepMeter, returned: Any, items: int | None, error: BaseException | None
) -> Result | None:
    assert call.argument is not None
    reading, reply, seen = call.argument
    is_empty = error is None and (_is_empty(returned) if items is None else not items)
    if call.parser_error is not None and is_empty and reading.outcome is Outcome.OK:
        reading = call.parser_error
    held = len(reading.items)
    call.parser_lost_all = is_empty and held > 0
    completions.count_verdict(call, None, reading, reply, call.options.shape, None, seen)
    if held and (items is not None or is_empty):
        count_stage(call, meter, "parser", held, min(items or 0, held))
    if reading.understood:
        return Result.SWALLOWED if call.parser_lost_all else None
    return Result.SWALLOWED if is_empty else Result.DEGRADED


def _count_items(options: Options, returned: Any) -> int | None:
    if returned is NO_VALUE:
        return None
    if type(returned) is Yielded:
        return int(returned)
    if options.count is None and options.shape.key is None:
        return len(returned) if isinstance(returned, list) else None
    try:
        if options.count is None:
            entries = returned if isinstance(returned, list) else field_of(returned, str(options.shape.key))
            return len(entries) if isinstance(entries, list) else None
        if isinstance(returned, Iterator):
            raise TypeError("count= could consume it")
        count = options.count(returned)
        if not (isinstance(count, bool) or is_number(count)) or count < 0:
            raise ValueError("not a count")
        return int(count)
    except Exception as error:
        runtime.problem("bad_input", "count= must return a number of items, and not raise", error, options.step)
        return None


def _is_empty(returned: Any) -> bool:
    # Only built-in containers: another type's __len__ or __bool__ may run a query or raise.
    return returned is None or (isinstance(returned, _CONTAINERS) and not returned)


def _count_spoke(call: CallState, returned: Any) -> None:
    assert call.options.spoke is not None
    try:
        if isinstance(returned, Iterator):
            raise TypeError("spoke= could consume it")
        count_decision(call, call.options.step, call.options.spoke(returned))
    except Exception as error:
        if call.last_outcome is None or call.last_outcome.understood:
            runtime.problem("bad_input", "spoke= must return a bool, and not raise", error, call.options.step)


def _tell_opentelemetry(call: CallState, meter: StepMeter, duration: float) -> None:
    if call.fallback is not None:
        mark_span(meter, call.fallback, call.options.model_name, None)
    if (bridge := runtime.bridge()) is not None:
        bridge.observe(catalogue.DURATION, meter.label, duration)
