"""A call that asks no model, and works on an answer that was asked for elsewhere. That answer is counted there.

It may be the answer's parser, or a later step that has returned early, so the answer is not judged by this call.
"""

import gc
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import FunctionType, ModuleType
from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.recall import DISTINCTIVE, holds
from parsewatch._calls.state import CallState
from parsewatch._calls.timing import is_stale
from parsewatch._calls.wording import Wording, scalars
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.result import is_empty
from parsewatch._reading.shapes import ANY_JSON

_MOST_VALUES = 128
_MOST_OF_A_LIST = 8


def given_answer(call: CallState) -> Attempt | None:
    """The completion that it was heard to parse, or whose text is in its arguments.

    One that is kept in a history is given to every later call, so it stands for only one call of a step.
    """
    if not book.memory.has_completions:
        return None
    with book.lock:
        candidates = chain([call.parsed] if call.parsed else [], _in_arguments(call.arguments))
        return next((each for each in candidates if each.give_to(call.options.step)), None)


def explains_nothing_returned(attempt: Attempt, call: CallState) -> bool:
    """It is unreadable, or holds nothing."""
    is_unreadable = attempt.is_failure or (attempt.counted is not None and attempt.counted.outcome.understood is False)
    if is_unreadable or attempt.evidence.reply is None:
        return is_unreadable
    reading = read_reply(attempt.evidence.reply, call.options.shape or ANY_JSON)
    return is_empty(reading) or (reading.understood and next(scalars(reading.value), None) is None)


def _in_arguments(arguments: tuple[Any, ...]) -> Iterator[Attempt]:
    memory = book.memory
    longest = memory.index.longest()
    for text in _texts_in(arguments):
        if len(text) <= longest and (wording := Wording(text)).text:
            # Those with its wording, or else the newest, of whose value it may be a part.
            likely = memory.index.alike(wording) or islice(memory.index.likely(wording), 1)
            yield from (each for each in likely if not is_stale(each) and holds(each, wording, DISTINCTIVE))
        if forgotten := memory.revive(Reply(text), is_literal=True):
            yield forgotten


def _texts_in(arguments: tuple[Any, ...]) -> Iterator[str]:
    """The nearest first, as in a response or in `self`."""
    waiting = deque(arguments)
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        if issubclass(type(value := waiting.popleft()), str):
            yield str.__str__(value)
        elif len(waiting) < _MOST_VALUES:
            waiting += _contents(value)


def _contents(value: Any) -> Iterable[Any]:
    """By the collector's view of it, since `isinstance` or an attribute would make a lazy object load."""
    kind = type(value)
    if issubclass(kind, dict):
        return list(islice(dict.values(value), _MOST_VALUES))
    if issubclass(kind, list | deque):
        newest_first = (list if issubclass(kind, list) else deque).__reversed__(value)
        return list(islice(newest_first, _MOST_OF_A_LIST))
    if issubclass(kind, tuple):
        return islice(tuple.__iter__(value), _MOST_VALUES)
    is_data = not issubclass(kind, type | FunctionType | ModuleType | set | frozenset)
    return gc.get_referents(value)[:_MOST_VALUES] if is_data else ()
