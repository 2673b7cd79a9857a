"""A call's end: the last evidence, its result, and its event. Written once for every kind of call."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.decisions import count_decision, follows_unreadable
from parsewatch._calls.errors import Blame, is_cancellation
from parsewatch._calls.given import explains_nothing_returned, given_answer
from parsewatch._calls.returns import NO_VALUE, count_items, is_empty, tell_return
from parsewatch._calls.state import CallState
from parsewatch._events import Answer, CallEnd, EmptyExtraction, Outcome, Result
from parsewatch._hooks.span import current_span
from parsewatch._interrupts import pass_interrupt
from parsewatch._metrics.ledger import as_label
from parsewatch._reading.exceptions import causes
from parsewatch._runtime import runtime


def end(call: CallState, returned: Any = NO_VALUE, error: BaseException | None = None) -> None:
    """Raises nothing of its own."""
    duration = perf_counter() - call.started
    options, argument, given = call.options, call.argument, None
    try:
        try:
            items = count_items(options, returned)
            if call.is_explained or error is not None:
                _give_last_evidence(call, returned, items, error)
            elif returned is not NO_VALUE:
                given = given_answer(call)
        finally:
            call.close(was_cancelled=error is not None and is_cancellation(error))
            if call.is_explained:
                book.close(call, argument)
        event = _event(call, duration, returned, items, error, given)
        call.conclude(event)
        if options.spoke is not None and error is None:
            _count_spoke(call, returned)
        runtime.emit(event)
    except Exception as fault:
        runtime.problem("internal_error", "cannot close a call", fault)


def _give_last_evidence(call: CallState, returned: Any, items: int | None, error: BaseException | None) -> None:
    try:
        argument = call.argument
        if call.is_skipped and argument is not None and argument.sent is None and not argument.evidence.verdict:
            book.void(argument)
        elif error is not None:
            Blame(call, error).escape()
        elif returned is not NO_VALUE and not call.is_skipped:
            tell_return(call, returned, items)
    except Exception as fault:
        runtime.problem("internal_error", "cannot weigh a call's result", fault, call.options.step)


def _event(
    call: CallState,
    duration: float,
    returned: Any,
    items: int | None,
    error: BaseException | None,
    given: Attempt | None,
) -> CallEnd:
    tally, options = call.tally, call.options
    step = runtime.meter(options.step).label
    has_result = not is_empty(returned) if items is None else items > 0
    if returned is not NO_VALUE and not call.is_explained:
        if call.parent is not None:
            call.parent.explain()
        answers = () if given else (_count_return_value(call, step, has_result),)
        event = CallEnd(step, Result.UNOBSERVED, duration, items, answers, 0, tally.stages, tally.requests)
        is_empty_parse = given is not None and not has_result and not explains_nothing_returned(given, call)
        return event._replace(is_empty_parse=True) if is_empty_parse else event

    if error is None:
        result = tally.result(has_parser_result=has_result and options.argument is not None)
        items = tally.entries if returned is NO_VALUE else items
    else:
        result = Result.CANCELLED if is_cancellation(error) else Result.RAISED
    return tally.describe(
        step,
        result,
        duration,
        items,
        is_amplified=tally.is_amplified(options.max_attempts, retrying=options.retrying),
        has_raised_on_success=error is not None and result is Result.RAISED and _follows_success(call, error),
        prompt=call.prompt,
    )


def _follows_success(call: CallState, error: BaseException) -> bool:
    was_understood = call.tally.last is not None and call.tally.last.outcome.understood is True
    return was_understood and not any(isinstance(each, EmptyExtraction) for each in causes(error))


def _count_return_value(call: CallState, step: str, has_result: bool) -> Answer:
    """No answer was seen, so all that is known is whether the function returned something."""
    options = call.options
    outcome = Outcome.UNVERIFIED if has_result else Outcome.UNEXPLAINED_EMPTY
    answer = Answer(step, outcome, options.model_name and as_label(options.model_name), options.prompt_version)
    if (span := current_span()) is not None:
        answer = runtime.mark(answer._replace(span=span))
    runtime.emit(answer)
    return answer


def _count_spoke(call: CallState, returned: Any) -> None:
    options = call.options
    assert options.spoke is not None
    try:
        if isinstance(returned, Iterator):
            raise TypeError("spoke= could consume it")
        count_decision(call, options.step, options.spoke(returned))
    except Exception as error:
        pass_interrupt(error)
        if not follows_unreadable(call, options.step):
            runtime.problem("bad_input", "spoke= must return a bool, and not raise", error, options.step)
