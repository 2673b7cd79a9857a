"""Exceptions as evidence, whether they escape from a call or are swallowed in it."""

from parsewatch._calls import completions
from parsewatch._calls.answers import NO_REPLY, count_answer
from parsewatch._calls.requests import note_answered
from parsewatch._calls.state import CallState
from parsewatch._events import EmptyExtraction, Outcome, UnreadableAnswer
from parsewatch._reading.exceptions import FROM_PROVIDER, NO_ANSWER, causes, classify, field_errors, quoted_text
from parsewatch._reading.reading import Reading
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import NO_SHAPE
from parsewatch._runtime import runtime


def is_cancellation(error: BaseException) -> bool:
    """CancelledError, GeneratorExit, KeyboardInterrupt and their kin all stand outside Exception."""
    return not isinstance(error, Exception)


def is_from_unwrap(error: BaseException) -> bool:
    return any(isinstance(each, UnreadableAnswer | EmptyExtraction) for each in causes(error))


def count_swallowed(call: CallState | None, step: str, error: BaseException) -> None:
    if is_cancellation(error) or is_from_unwrap(error):
        return
    outcome = classify(error) or Outcome.OTHER_ERROR
    if call is None:
        _count(None, step, outcome, error)
        return
    is_repeat = _was_counted(call, error, same_counts_again=True)
    call.remember(error, escaped=False)
    if is_repeat or call.skips(step):
        return
    seen = completions.latest(call)
    is_latest = seen is not None and seen.order > call.last_order
    if seen and is_latest and (outcome not in NO_ANSWER or outcome is seen.reading.outcome):
        # The exception is about the completion just seen, which may say more than it does.
        completions.take(call)
        reading = Reading(outcome) if seen.reading.understood else seen.reading
        count_answer(call, step, reading, seen.reply, call.options.shape, prompt=seen.prompt, was_raised=True)
    elif outcome not in NO_ANSWER and _names_last_answer(call, outcome):
        call.last_was_raised = True
    elif call.argument is not None and not call.answers and not call.requests and outcome not in FROM_PROVIDER:
        # A parser may swallow one error for each entry or each strategy; its argument is still one answer.
        call.parser_error = Reading(outcome, field_errors=field_errors(error, call.options.shape))
    else:
        note_answered(call)
        _count(call, step, outcome, error)


def count_escaping(call: CallState, error: BaseException) -> None:
    if is_cancellation(error) or is_from_unwrap(error):
        return
    if not _was_counted(call, error, same_counts_again=False):
        outcome = classify(error, answer_was_seen=call.answers > 0)
        if outcome is not None and not _names_last_answer(call, outcome):
            _count(call, call.options.step, outcome, error)
        elif call.last_outcome is None or call.last_outcome.understood:
            return
    if call.parent is not None and not call.parent.is_closed:
        call.parent.remember(error, escaped=True)


def _names_last_answer(call: CallState, outcome: Outcome) -> bool:
    last = call.last_outcome
    if last is None or last.understood or call.last_was_raised:
        return False
    return outcome is last or (outcome not in NO_ANSWER and last not in NO_ANSWER)


def _was_counted(call: CallState, error: BaseException, *, same_counts_again: bool) -> bool:
    """`same_counts_again`: one exception object swallowed three times stands for three failures."""
    chain = causes(error)
    with runtime.lock:
        for place, (known, escaped) in enumerate(call.errors or ()):
            if any(known is each for each in chain) and (escaped or known is not error or not same_counts_again):
                assert call.errors is not None
                del call.errors[place]
                return True
    return False


def _count(call: CallState | None, step: str, outcome: Outcome, error: BaseException) -> None:
    reply, shape = NO_REPLY, call.options.shape if call else NO_SHAPE
    if call is not None and call.argument is not None:
        reply = call.argument[1]
    elif runtime.capture and (text := quoted_text(error)):
        reply = Reply(text)
    count_answer(call, step, Reading(outcome, field_errors=field_errors(error, shape)), reply, shape, was_raised=True)
