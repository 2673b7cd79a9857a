"""When an attempt is counted, and with which events. Nothing here changes it."""

from enum import Enum

from parsewatch._calls import clock
from parsewatch._calls.attempt import Attempt
from parsewatch._calls.tally import Standing, Tally
from parsewatch._events import UNDERSTOOD, CallEnd, Event, Loss, Result, Stage

# The promised 5 and 150 seconds, less what the clock may be late by.
EVIDENCE_SECONDS = 4.0
RETRY_SECONDS = 149.0


class Occasion(Enum):
    CALLS_ENDED = 1
    FLUSH = 2


def due(attempt: Attempt, occasion: Occasion | None = None) -> tuple[list[Event], bool]:
    """What is to be counted now, and whether that is all."""
    standing = attempt.standing
    if attempt.is_in_flight or is_being_parsed(attempt):
        return [], False
    awaits_evidence = occasion is None and _may_get_evidence(attempt)
    if standing is None:
        return ([], False) if awaits_evidence and not attempt.is_void else (_own_call(attempt), True)
    awaits_retry = attempt.is_failure and occasion is not Occasion.FLUSH and _may_be_retried(attempt, occasion)
    # A request that brought no completion and is retried was only a request.
    if attempt.counted is None and (awaits_evidence or (awaits_retry and attempt.has_no_completion)):
        return [], False
    events: list[Event] = [standing.answer] if attempt.counted is None else []
    if awaits_retry or (awaits_evidence and (attempt.is_failure or standing.parser_stage)):
        return events, False
    return events + _fate(attempt, standing) + _own_call(attempt), True


def is_being_parsed(attempt: Attempt) -> bool:
    """It is known only as the argument of a parser that is still running."""
    evidence, parser = attempt.evidence, attempt.named_by
    if not evidence.is_argument or attempt.sent or evidence.verdict or evidence.raised or attempt.is_void:
        return False
    return attempt.counted is None and parser is not None and not parser.is_closed


def is_stale(attempt: Attempt) -> bool:
    """Too old for anything to be about it."""
    return clock.now() - attempt.spoken_at > RETRY_SECONDS and not attempt.open_calls


def is_fresh(attempt: Attempt) -> bool:
    return attempt.is_in_flight or clock.now() - attempt.spoken_at < EVIDENCE_SECONDS


def _may_get_evidence(attempt: Attempt) -> bool:
    evidence, sent = attempt.evidence, attempt.sent
    if sent is None:
        # Handed to a verb again it would be another answer, and with no text nothing can be about it.
        is_open = evidence.is_argument or attempt.counted or (evidence.reply and not evidence.verdict)
        return bool(is_open and attempt.open_calls) and is_fresh(attempt)
    if attempt.open_calls:
        return is_fresh(attempt)
    # With no call to end, a verb's reading is the last word; and so is ours, for a stream that outlived its call.
    is_unchecked = attempt.standing is None or UNDERSTOOD[attempt.standing.answer.outcome] is None
    return evidence.verdict is None and (not sent.calls or is_unchecked) and is_fresh(attempt)


def _may_be_retried(attempt: Attempt, occasion: Occasion | None) -> bool:
    sent = attempt.sent
    # An endless run of retries has to page too, so its requests share one deadline.
    since = (sent.failing_since if sent and attempt.has_no_completion else None) or attempt.failed_at
    if Loss in attempt.told or clock.now() - since >= RETRY_SECONDS:
        return False
    if sent is None:
        retrying = [call for call in attempt.calls if call.options.retrying]
        has_ended_well = any(call.is_closed and call.tally.ends_well(attempt.step, attempt.order) for call in retrying)
        return not has_ended_well and not all(call.is_closed for call in retrying)
    if sent.is_retried_well and sent.is_retry_counted:
        return False
    is_open = not sent.calls or not all(call.is_closed for call in sent.calls)
    return is_open or (attempt.has_no_completion and occasion is None)


def _fate(attempt: Attempt, standing: Standing) -> list[Event]:
    """Evidence that came after the count cannot change the outcome, but still tells whether data was lost."""
    counted, stage = attempt.counted or standing.answer, standing.parser_stage
    is_lost = attempt.is_failure and not standing.is_recovered
    events: list[Event] = []
    if UNDERSTOOD[counted.outcome] is not False:
        stage = (counted.kept or 1, 0) if is_lost else stage
    elif Loss not in attempt.told:
        events.append(Loss(counted.step, not is_lost))
    if stage is not None and Stage not in attempt.told:
        events.append(Stage(counted.step, "parser", *stage))
    return events


def _own_call(attempt: Attempt) -> list[Event]:
    """Outside any watch, a request is a call of its own, together with the failed ones that it retried."""
    sent = attempt.sent
    if sent is None or not sent.is_own_call or attempt.calls or CallEnd in attempt.told:
        return []
    if attempt.is_void and attempt.evidence.failure is not None:
        return []
    tally = Tally()
    tally.add_request(asks_a_model=True)
    tally.replace(attempt.order, None, attempt.standing)
    result = tally.result() if attempt.standing else Result.CANCELLED
    return [tally.describe(attempt.step, result, (sent.ended_at or sent.at) - sent.at, tally.entries)]
