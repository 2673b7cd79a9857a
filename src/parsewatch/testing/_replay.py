"""Running captured answers again, and comparing counts and outcomes with what they were."""

import inspect
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from parsewatch._events import Outcome, UnreadableAnswer
from parsewatch._fixtures import Fixture, fixture_paths, load_fixture
from parsewatch._reading.exceptions import NO_ANSWER, causes, classify
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply, from_response, to_reply
from parsewatch._reading.result import AnyReading, Reading
from parsewatch._reading.shapes import ANY_JSON, Shape, shape_of
from parsewatch._reading.stops import VERDICTS
from parsewatch.testing._running import Run, count_items, run

_BY_SHAPE = (Outcome.SCHEMA_MISMATCH, Outcome.MISSING_KEY, Outcome.AMBIGUOUS_JSON)
_NO_VALUE = {each for each in Outcome if each.understood is False and each not in _BY_SHAPE}


@dataclass(frozen=True)
class Replay:
    fixture: Fixture
    outcome: Outcome | None = None
    """None where the function told parsewatch nothing."""
    items: int | None = None
    raised: str | None = None
    """The class of the exception, if the function raised."""
    skipped: str | None = None
    """Why the fixture could not be replayed this way."""
    regression: str | None = None
    """What got worse; None if nothing did."""
    by_reader: bool = False
    """It was read by parsewatch, and not by a function of yours."""


def fixtures(directory: str | os.PathLike[str]) -> list[Fixture]:
    """The captured answers in a directory, for `pytest.mark.parametrize(..., ids=str)`.

    A file that cannot be read gives a fixture with a `flaw`, whose replay is a regression.
    """
    return [load_fixture(path) for path in fixture_paths(directory)]


def replay(
    fixture: Fixture,
    *,
    parser: Callable[[str], Any] | None = None,
    call: Callable[..., Any] | None = None,
    schema: Any = None,
    item: Any = None,
) -> Replay:
    """Run a fixture through `parser(text)`, through `call(prompt, **params)`, through both, or else the reader.

    `schema` or `item` replace the shape that the fixture holds. It is a regression if the item count is not
    the fixture's `expected_items`; or, where that is not set, if there are fewer items than at the time,
    the function now raises, or an answer that was understood no longer is.
    """
    if fixture.flaw is not None:
        return Replay(fixture, regression=fixture.flaw)
    if reason := _cannot_replay(fixture, parser, call):
        return Replay(fixture, skipped=reason)

    def read(reply: Reply) -> Replay:
        try:
            shape, is_whole = (shape_of(schema, fixture.key, item), True) if schema or item else _shape_in(fixture)
        except (ValueError, TypeError) as error:
            return Replay(fixture, regression=f"its shape cannot be used: {error}")
        reading = read_reply(reply, shape or ANY_JSON, fixture.pick)
        if is_whole or reading.outcome in _NO_VALUE:
            return _compare(fixture, reading=reading)
        option, name = ("--item", fixture.item_type) if fixture.item_type else ("--schema", fixture.schema_type)
        return Replay(fixture, skipped=f"it needs the type {name}; name that with {option}, as module:Name")

    def parse(reply: Reply) -> Replay:
        return (
            read(reply)
            if parser is None
            else _with_stop(_compare(fixture, run(lambda: parser(reply.written()))), reply)
        )

    if call is None:
        return parse(to_reply(fixture.text, fixture.finish_reason))
    try:
        inspect.signature(call).bind(fixture.prompt, **fixture.params)
    except TypeError as error:
        raise TypeError(f"the call must take (prompt, **params): {error}") from None
    ran = run(lambda: call(fixture.prompt, **fixture.params))
    is_answer = isinstance(ran.returned, str | bytes) or from_response(ran.returned) is not None
    return parse(to_reply(ran.returned)) if is_answer else _compare(fixture, ran)


def _with_stop(parsed: Replay, reply: Reply) -> Replay:
    """A parser is given only the text, and the provider's stop reason says better why that is unreadable."""
    verdict = VERDICTS.get(reply.stop or "")
    return replace(parsed, outcome=verdict) if verdict and parsed.outcome and not parsed.outcome.understood else parsed


def _cannot_replay(fixture: Fixture, parser: object, call: object) -> str | None:
    if call is not None:
        return "no prompt; capture one with pw.instrument or call.attach(prompt=)" if fixture.prompt is None else None
    if fixture.is_clipped:
        return "its text was clipped"
    if fixture.outcome in (*NO_ANSWER, Outcome.OTHER_ERROR) and not fixture.text:
        return "no answer came"
    return "no JSON shape was declared for it; pass a parser" if parser is None and not fixture.is_json else None


def _shape_in(fixture: Fixture) -> tuple[Shape | None, bool]:
    """And whether it is all that the answer was read against."""
    name = fixture.item_type or fixture.schema_type or ""
    exact = json.loads(name) if name.startswith("{") else _if_imported(name)
    given = exact or fixture.json_schema
    shape = shape_of(None, fixture.key, given) if fixture.item_type else shape_of(given, fixture.key, None)
    return shape, bool(exact or not name or (given and not fixture.needs_type))


def _if_imported(path: str) -> type | None:
    """A fixture is only data, and makes nothing be imported."""
    module, _, name = path.partition(":")
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) and _is_for_data(found) else None


def _is_for_data(found: type) -> bool:
    has_fields = hasattr(found, "model_fields") or hasattr(found, "__dataclass_fields__")
    return has_fields or hasattr(found, "__total__") or found in (str, int, float, bool, list, dict)


def _compare(fixture: Fixture, ran: Run | None = None, reading: AnyReading | None = None) -> Replay:
    if ran is None:
        assert reading is not None
        outcome, items, raised = reading.outcome, count_items(reading, None), None
        return Replay(
            fixture, outcome, items, regression=_regression(fixture, outcome, items, raised, None), by_reader=True
        )
    if ran.error is not None:
        name, told = type(ran.error).__name__, ran.outcome or classify(causes(ran.error))
        return Replay(
            fixture, told, raised=name, regression=_regression(fixture, told, 0, name, fixture.returned_items)
        )
    told = ran.returned.outcome if isinstance(ran.returned, Reading) else ran.outcome
    items = count_items(ran.returned, fixture.key)
    return Replay(fixture, told, items, regression=_regression(fixture, told, items, None, fixture.returned_items))


def _regression(
    fixture: Fixture, outcome: Outcome | None, items: int, raised: str | None, returned_before: int | None
) -> str | None:
    is_now_loud = raised == UnreadableAnswer.__name__ and not (fixture.expected_items or returned_before)
    if is_now_loud and not fixture.outcome.understood:
        return None
    if raised and (fixture.expected_items is not None or returned_before is not None):
        return f"raised {raised}"
    if fixture.expected_items is not None:
        return None if items == fixture.expected_items else f"{items} items, expected {fixture.expected_items}"
    if fixture.outcome.understood and outcome is not None and not outcome.understood:
        return f"was {fixture.outcome}, is {outcome}"
    return f"{items} items, was {returned_before}" if items < (returned_before or 0) else None
