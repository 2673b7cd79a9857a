"""The reader: a reply and a shape in, a reading out. Lenient about wrapping, never a guess."""

import re
from collections.abc import Callable
from typing import Any

from parsewatch._events import Outcome
from parsewatch._interrupts import pass_interrupt
from parsewatch._reading import stops
from parsewatch._reading.choice import Pick, choose
from parsewatch._reading.plain import read_plain
from parsewatch._reading.repairs import Repair, changes_only_syntax
from parsewatch._reading.reply import NO_DATA, Reply
from parsewatch._reading.result import AnyReading, Reading, RepairedToNothing
from parsewatch._reading.shapes import Shape, Text
from parsewatch._reading.spans import Scan, Span, says_something
from parsewatch._reading.syntax import parse, parse_as_typed, parse_if_whole

MAX_BYTES = 16 * 1024 * 1024

_SURELY_SMALL = MAX_BYTES // 4
_UNFINISHED = (Outcome.UNBALANCED_JSON, Outcome.NO_JSON_FOUND, Outcome.EMPTY_RESPONSE)
_SCALAR = re.compile(r'".*"|-?\d[\d.eE+-]*|true|false|null', re.DOTALL)
_NO_WORDS = re.compile(r"""(?:[\s`"']|<\w{1,30}>){0,100}""")
_LEFTOVER = re.compile(r'"\s*[:,}\]]|\{\s*["\']')
_ELISION = re.compile(r"(?://|/\*|#)\s*(?:\.\.\.|…)")


def read_reply(reply: Reply, shape: Shape, pick: Pick | None = None, repair: Repair | None = None) -> AnyReading:
    """Read a reply. Of several choices it gives the first, unless another fails. No reply makes this raise."""
    reading = _read_choice(reply, shape, pick, repair)
    for choice in reply.other_choices:
        if reading.understood and (other := _read_choice(choice, shape, pick, repair)).outcome.understood is False:
            return other
    return reading


def _read_choice(reply: Reply, shape: Shape, pick: Pick | None, repair: Repair | None) -> AnyReading:
    try:
        if isinstance(shape, Text):
            return _unfinished(reply) or _read_plain(reply, shape.parse)
        if reply.stop is not None and (verdict := stops.VERDICTS.get(reply.stop)):
            return (reply.stop in stops.TOKEN_LIMITS and _complete_before_limit(reply, shape)) or Reading(verdict)
        if reply.data is not NO_DATA:
            return shape.fit(reply.data)
        if reply.is_foreign:
            return Reading(Outcome.OTHER_ERROR)
        if reply.may_be_cut:
            return _read_broken_off(reply, shape, pick)
        if reply.arguments:
            return _read_arguments(reply, shape, pick, repair)
        reading = _read_text(reply.text, shape, pick, repair)
        is_other = reply.has_other_output and reading.outcome in (Outcome.EMPTY_RESPONSE, Outcome.NO_JSON_FOUND)
        return Reading(Outcome.UNVERIFIED) if is_other else reading
    except Exception as error:
        # Parsed data can hold any object, and that object's methods can raise.
        pass_interrupt(error)
        return Reading(Outcome.OVERSIZED if isinstance(error, RecursionError) else Outcome.OTHER_ERROR)


def failing_part(reply: Reply, shape: Shape) -> Reply:
    """Of several choices or tool calls, the first that cannot be read."""
    parts = [part for choice in (reply, *reply.other_choices) for part in choice.tool_calls() or [choice]]
    failing = (part for part in parts if not _read_choice(part, shape, None, None).understood)
    return next(failing, reply) if len(parts) > 1 else reply


def read_unchecked(reply: Reply) -> AnyReading:
    """Judge a reply that has no shape. All that can be told is whether it is there and ended normally."""
    if unfinished := _unfinished(reply):
        return unfinished
    if _is_oversized(reply.text):
        return Reading(Outcome.OVERSIZED)
    is_there = reply.arguments or reply.has_other_output or says_something(reply.text)
    return Reading(Outcome.UNVERIFIED if is_there else Outcome.EMPTY_RESPONSE)


def _unfinished(reply: Reply) -> AnyReading | None:
    """Free text cannot show that it is complete, so the provider has to say so."""
    verdict = Outcome.TRUNCATED if reply.may_be_cut else stops.VERDICTS.get(reply.stop or "")
    return None if verdict is None else Reading(verdict)


def _read_plain(reply: Reply, parse_text: Callable[[str], Any]) -> AnyReading:
    if reply.is_foreign:
        return Reading(Outcome.OTHER_ERROR)
    if not (text := reply.written()) and (reply.has_other_output or any(reply.tools)):
        return Reading(Outcome.UNVERIFIED)
    return Reading(Outcome.OVERSIZED) if _is_oversized(text) else read_plain(text, parse_text)


def _read_broken_off(reply: Reply, shape: Shape, pick: Pick | None) -> AnyReading:
    """With no stop reason, the text itself has to show that it is finished."""
    if reply.length() is None:
        return Reading(Outcome.TRUNCATED)
    text = reply.written()
    reading = _read_text(text, shape, pick, None)
    if reading.outcome in _UNFINISHED:
        return Reading(Outcome.TRUNCATED)
    if not reading.understood or text.rstrip().endswith(("}", "]", "`", ">", ".", "!", "?")):
        return reading
    return _complete_before_limit(reply, shape) or Reading(Outcome.TRUNCATED)


def _read_arguments(reply: Reply, shape: Shape, pick: Pick | None, repair: Repair | None) -> AnyReading:
    """Each call is read alone, and one that fails names the answer. `pick` chooses among them instead."""
    if (pick and len(reply.arguments) > 1) or not (any(reply.tools) or any(each != "" for each in reply.arguments)):
        return _read_text(reply.written(), shape, pick, repair)
    distinct = reply.arguments if len(reply.arguments) == 1 else {str(each): each for each in reply.arguments}.values()
    readings = [
        _read_text(each or "{}", shape, pick, repair) if isinstance(each, str) else shape.fit(each) for each in distinct
    ]
    if failed := next((each for each in readings if not each.understood), None):
        return failed
    return readings[0] if all(each == readings[0] for each in readings[1:]) else shape.join(readings)


def _read_text(text: str, shape: Shape, pick: Pick | None, repair: Repair | None) -> AnyReading:
    if len(text) > _SURELY_SMALL and _is_oversized(text):
        return Reading(Outcome.OVERSIZED)

    # Most answers are one valid value, bare or fenced, and need no search.
    bare = text.strip(" \n\r\t`").removeprefix("json").lstrip()
    if bare and bare[0] in "{[" and bare[-1] in "}]":
        value = parse_if_whole(bare)
        if value is not Outcome.MALFORMED_JSON:
            return Reading(value) if type(value) is Outcome else shape.fit(value)

    found = Scan(text, shape.key)
    if found.is_too_deep:
        return Reading(Outcome.OVERSIZED)
    reading, span = choose(found.spans, shape, pick)
    if reading.understood:
        return reading
    body = found.body()
    if not body:
        return Reading(Outcome.NO_JSON_FOUND if found.has_reasoning else Outcome.EMPTY_RESPONSE)
    if _SCALAR.fullmatch(body) and (scalar := _read_scalar(body, shape, pick, repair)):
        return scalar
    if repair and span and span.value is Outcome.MALFORMED_JSON and _is_whole(span, found, body):
        return _repaired(span.source, shape, repair) or reading
    return reading


def _read_scalar(source: str, shape: Shape, pick: Pick | None, repair: Repair | None) -> AnyReading | None:
    try:
        value = parse_as_typed(source)
    except ValueError as error:
        pass_interrupt(error)
        return None
    reading = shape.fit(value)
    if not reading.understood and isinstance(value, str) and ("{" in value or "[" in value):
        return _read_text(value, shape, pick, repair)  # JSON encoded twice
    return reading


def _is_whole(span: Span, found: Scan, body: str) -> bool:
    """Whether a broken value surely ends where it seems to. One that may be cut off is never repaired."""
    if span.is_piece or any(other.value is Outcome.UNBALANCED_JSON for other in found.spans):
        return False
    return not _ELISION.search(span.source) and not _LEFTOVER.search(body.rpartition(span.source)[2])


def _repaired(source: str, shape: Shape, repair: Repair) -> AnyReading | None:
    try:
        data = repair(source)
        data = parse(data) if isinstance(data, str) else data
        if not changes_only_syntax(source, data):
            return None
        reading = shape.fit(data)
    except Exception as error:
        pass_interrupt(error)
        return None
    if reading.outcome is Outcome.OK:
        return Reading(Outcome.REPAIRED, reading.value, reading.items, reading.offered, reading.field_errors)
    return RepairedToNothing(Outcome.REPAIRED, reading.value) if reading.outcome is Outcome.EMPTY_RESULT else None


def _complete_before_limit(reply: Reply, shape: Shape) -> AnyReading | None:
    """The answer, if the token limit fell after it: the text opens with it and no other value begins."""
    if reply.length() is None:
        return None  # Whoever parsed it may have closed it too.
    text = reply.written()
    if _is_oversized(text):
        return None
    found = Scan(text)
    spans = [span for span in found.spans if span.standing or isinstance(span.value, Outcome)]
    if len(spans) != 1 or spans[0].first_at != spans[0].last_at or isinstance(spans[0].value, Outcome):
        return None
    reading = shape.fit(spans[0].value)
    before, _, after = found.body().partition(spans[0].source)
    is_alone = _NO_WORDS.fullmatch(before) and not after.lstrip().startswith(",") and not found.is_too_deep
    return reading if reading.understood and is_alone else None


def _is_oversized(text: str) -> bool:
    return len(text) > MAX_BYTES or (not text.isascii() and len(text.encode(errors="replace")) > MAX_BYTES)
