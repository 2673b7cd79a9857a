"""The verbs that give evidence about answers."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from parsewatch._calls import completions
from parsewatch._calls.answers import NO_REPLY
from parsewatch._calls.completions import count_verdict
from parsewatch._calls.errors import count_swallowed
from parsewatch._calls.state import CallState, current_call, step_name
from parsewatch._events import Outcome
from parsewatch._reading.choice import Pick, Repair
from parsewatch._reading.reader import read_plain, read_reply
from parsewatch._reading.reading import AnyReading, Reading
from parsewatch._reading.reply import Reply, to_reply
from parsewatch._reading.shapes import Shape, shape_of
from parsewatch._runtime import runtime

T = TypeVar("T")


@overload
def read(
    answer: object,
    schema: type[T],
    *,
    key: str | None = None,
    finish_reason: object = None,
    model_name: str | None = None,
    pick: Pick | None = None,
    repair: Repair | None = None,
    step: str | None = None,
) -> Reading[T, Any]: ...
@overload
def read(
    answer: object,
    *,
    key: str | None = None,
    item: type[T],
    finish_reason: object = None,
    model_name: str | None = None,
    pick: Pick | None = None,
    repair: Repair | None = None,
    step: str | None = None,
) -> Reading[list[T], T]: ...
@overload
def read(
    answer: object,
    schema: Any = None,
    *,
    key: str | None = None,
    item: Any = None,
    finish_reason: object = None,
    model_name: str | None = None,
    pick: Pick | None = None,
    repair: Repair | None = None,
    step: str | None = None,
) -> Reading[Any, Any]: ...
def read(
    answer: object,
    schema: Any = None,
    *,
    key: str | None = None,
    item: Any = None,
    finish_reason: object = None,
    model_name: str | None = None,
    pick: Pick | None = None,
    repair: Repair | None = None,
    step: str | None = None,
) -> AnyReading:
    """Read a model's JSON answer, and count its outcome. No answer makes this raise; a wrong option does.

    Args:
        answer: Text, bytes, None, parsed data, or a provider's response as an object or a dict.
        schema: Any type that pydantic validates, for the whole answer.
        key: The name of the list in the answer.
        item: The type of the list's entries. Each is validated alone, so a bad one costs only itself.
        finish_reason: The provider's stop reason, where `answer` is only the text.
        model_name: The `model` label.
        pick: "first" or "last", to settle an answer in which several different values fit.
        repair: A function such as `json_repair.loads`, for malformed JSON that is surely not cut off.
        step: The step to count under, instead of the open call's.
    """
    shape = shape_of(schema, key, item)
    if pick is not None or repair is not None:
        check_choices(pick, repair)
    return read_and_count(current_call.get(), to_reply(answer, finish_reason), shape, model_name, pick, repair, step)


def read_text(
    answer: object,
    parse: Callable[[str], T | None],
    *,
    finish_reason: object = None,
    model_name: str | None = None,
    step: str | None = None,
) -> Reading[T, Any]:
    """Read an answer that is not JSON, such as a score or a yes or no, and count its outcome.

    `parse` gets the text without reasoning blocks and outer fences. If it raises or returns None, the
    outcome is `schema_mismatch`; if it returns an empty collection, `empty_result`.
    """
    if not callable(parse):
        raise TypeError("parse is a function of the answer's text, such as float")
    call, reply = current_call.get(), to_reply(answer, finish_reason)
    seen = completions.match(call, reply) if call is not None else None
    reading = read_plain(reply, parse)
    count_verdict(call, step, reading, reply, None, model_name, seen)
    return reading


def record(outcome: Outcome | str, *, model_name: str | None = None, step: str | None = None) -> None:
    """Count an answer that you judged yourself. Raises ValueError for a name that is not an outcome."""
    try:
        outcome = Outcome(outcome)
    except ValueError:
        raise ValueError(f"record() takes one of: {', '.join(Outcome)}") from None
    call = current_call.get()
    seen = completions.take(call) if call is not None else None
    reply = seen.reply if seen else Reply("") if model_name else NO_REPLY
    count_verdict(call, step, Reading(outcome), reply, None, model_name, seen)


def swallowed(error: BaseException, *, step: str | None = None) -> None:
    """Count the failure behind an exception, from an `except` block that goes on. Never raises."""
    call = current_call.get()
    with runtime.guard("swallowed() takes the exception that was caught"):
        if not isinstance(error, BaseException):
            runtime.problem("bad_input", "swallowed() takes the exception that was caught")
            error = Exception()
        count_swallowed(call, step_name(call, step), error)


def skip() -> None:
    """Say that no model was asked in this call, as on a cache hit. No answer is counted for it from here on."""
    if (call := current_call.get()) is not None:
        call.is_skipped = True
        for each in call.lineage():
            each.is_explained = True


def check_choices(pick: object, repair: object) -> None:
    if pick not in (None, "first", "last"):
        raise ValueError('pick= takes "first" or "last"')
    if repair is not None and not callable(repair):
        raise TypeError("repair= takes a function from text to data, such as json_repair.loads")


def read_and_count(
    call: CallState | None,
    reply: Reply,
    shape: Shape,
    model_name: str | None,
    pick: Pick | None,
    repair: Repair | None,
    step: str | None,
) -> AnyReading:
    seen = completions.match(call, reply) if call is not None else None
    reading = read_reply(reply, shape, pick, repair)
    count_verdict(call, step, reading, reply, shape, model_name, seen, pick)
    return reading
