"""A call that asks no model, and works on an answer that was asked for elsewhere. That answer is counted there.

It may be the answer's parser, or a later step that has returned early, so the answer is not judged by this call.
"""

import gc
from collections.abc import Iterator
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.recall import DISTINCTIVE, holds
from parsewatch._calls.state import CallState
from parsewatch._calls.wording import Wording, scalars
from parsewatch._reading.reader import read_reply
from parsewatch._reading.result import is_empty
from parsewatch._reading.shapes import ANY_JSON

_MOST_VALUES = 64
_MOST_CANDIDATES = 2


def given_answer(call: CallState) -> Attempt | None:
    """The completion that it was heard to parse, or whose text is in its arguments."""
    if call.parsed is not None or not book.memory.index:
        return call.parsed  # type: ignore[no-any-return]
    for text in map(Wording, _texts_in(call.arguments)):
        with book.lock:
            for attempt in islice(book.memory.index.likely(text), _MOST_CANDIDATES):
                if text.text and holds(attempt, text, DISTINCTIVE):
                    return attempt
    return None


def explains_nothing_returned(attempt: Attempt, call: CallState) -> bool:
    """It is unreadable, or holds nothing."""
    if attempt.is_failure or attempt.evidence.reply is None:
        return attempt.is_failure
    reading = read_reply(attempt.evidence.reply, call.options.shape or ANY_JSON)
    return is_empty(reading) or (reading.understood and next(scalars(reading.value), None) is None)


def _texts_in(arguments: tuple[Any, ...]) -> Iterator[str]:
    """The nearest first, as in a response or in `self`."""
    found = [value for each in arguments for value in _contents(each)]
    for value in islice(found, _MOST_VALUES):
        if issubclass(type(value), str):
            yield str.__str__(value)
        elif len(found) < _MOST_VALUES:
            found += _contents(value)


def _contents(value: Any) -> list[Any]:
    """By the collector's view of it, since `isinstance` or an attribute would make a lazy object load."""
    kind: Any
    for kind, values in ((dict, dict.values), (list, list.__iter__), (tuple, tuple.__iter__)):
        if issubclass(type(value), kind):
            return list(islice(values(value), _MOST_VALUES))
    is_data = not issubclass(type(value), type | FunctionType | ModuleType | set | frozenset)
    return gc.get_referents(value)[:_MOST_VALUES] if is_data else []
