"""A watched function's argument and return value, as evidence about what its parser made of the answers."""

from collections.abc import Iterator
from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.handing import Handed
from parsewatch._calls.options import NOT_PASSED, Options, is_number
from parsewatch._calls.recall import Role
from parsewatch._calls.settling import Returned, finding_of
from parsewatch._calls.state import CallState
from parsewatch._events import Outcome
from parsewatch._reading.layout import field_of
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import to_reply
from parsewatch._reading.shapes import ANY_JSON
from parsewatch._runtime import runtime

NO_VALUE: Any = object()
"""What a block returns."""

_CONTAINERS = (str, bytes, dict, tuple, set, frozenset)
_MOST_COMPARED = 100


class Yielded(int):
    """What a generator returns: how many values it yielded."""


def read_argument(call: CallState, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Read `answer_arg` before the function runs, since it may change what it is given."""
    assert call.options.argument is not None
    answer, shape = call.options.argument.among(args, kwargs), call.options.shape or ANY_JSON
    # A stream or an open file is the function's to consume.
    if answer is not NOT_PASSED and not (reply := to_reply(answer, None, shape)).is_foreign:
        handed = Handed(call, reply, Role.ARGUMENT)
        handed.read(shape)
        if handed.attempt is not None:
            call.start_parsing(handed.attempt, handed.attempt.evidence.verdict)


def tell_return(call: CallState, returned: Any, items: int | None) -> None:
    if (argument := call.argument) is not None:
        if argument.evidence.verdict is call.verdict_before_parsing:
            _tell(argument, returned, 0 if items is None and is_empty(returned) else items, [])
        return
    attempts = [each for each in book.attempts_of(call) if each.evidence.reply is not None]
    # None is no count here, since procedures return it.
    items = 0 if items is None and attempts and returned is not None and is_empty(returned) else items
    for attempt in attempts:
        if not (attempt.evidence.verdict or attempt.evidence.returned or attempt.evidence.is_argument):
            _tell(attempt, returned, items if _holds_the_list(call, attempt, items) else None, attempts)


def _tell(attempt: Attempt, returned: Any, items: int | None, in_call: list[Attempt]) -> None:
    own, parsed = attempt.evidence.own, attempt.evidence.parsed
    has_failed = attempt.evidence.raised is not None or (parsed is not None and parsed.has_failed)
    is_in_doubt = has_failed or (own is not None and own.outcome is Outcome.MALFORMED_JSON)
    is_from_answer = is_in_doubt and items != 0 and _gave(attempt, returned, in_call)
    if items is not None or is_from_answer:
        book.tell(attempt, None, {"returned": Returned(items, is_from_answer)})


def _gave(attempt: Attempt, returned: Any, in_call: list[Attempt]) -> bool:
    """What another answer holds too may have come from that one, as from a retry."""
    if len(in_call) > _MOST_COMPARED:
        return False
    if type(returned) is Yielded:  # What it yielded is gone.
        return len(in_call) <= 1
    others = [wording for each in in_call if each is not attempt for wording in each.wordings]
    return any(wording.gave(returned, others) for wording in attempt.wordings)


def _holds_the_list(call: CallState, attempt: Attempt, items: int | None) -> bool:
    """Whether the answer is of the shape that this call declares, so that the call's items speak of it."""
    shape, own, reply = call.options.shape, attempt.evidence.own, attempt.evidence.reply
    if shape is None or own is None or reply is None or attempt.sent is None or attempt.sent.is_tool_turn:
        return False
    if attempt.sent.calls[:1] == [call] or own.shape is shape:
        return True
    # An inner watch with no shape of its own made the request.
    if items == 0 and not own.is_failure and (finding := finding_of(read_reply(reply, shape), shape)).kept:
        book.tell(attempt, None, {"own": finding})
        return True
    return False


def count_items(options: Options, returned: Any) -> int | None:
    if returned is NO_VALUE:
        return None
    if type(returned) is Yielded:
        return int(returned)
    try:
        if options.count is None:
            key = options.shape.key if options.shape else None
            entries = returned if key is None or isinstance(returned, list) else field_of(returned, key)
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


def is_empty(returned: Any) -> bool:
    # Only built-in containers: another type's __len__ or __bool__ may run a query or raise.
    return returned is None or (isinstance(returned, _CONTAINERS) and not returned)
