"""The verbs that give evidence about answers."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from parsewatch._calls.errors import Blame
from parsewatch._calls.handing import Handed, tell_outcome
from parsewatch._calls.recall import Role
from parsewatch._calls.settling import Finding
from parsewatch._calls.state import CallState, current_call
from parsewatch._events import UNDERSTOOD, Outcome
from parsewatch._reading.choice import Pick
from parsewatch._reading.repairs import Repair
from parsewatch._reading.reply import to_reply
from parsewatch._reading.result import AnyReading, Reading
from parsewatch._reading.shapes import ANY_JSON, Shape, Text, shape_of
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

    With no `schema`, `key` or `item`, the shape is that of the watch around it.

    Args:
        answer: Text, bytes, None, parsed data, or a provider's response as an object or a dict.
        schema: Any type that pydantic validates, or a JSON Schema dict, for the whole answer.
        key: The name of the list in the answer.
        item: The type of the list's entries. Each is validated alone, so a bad one costs only itself.
        finish_reason: The provider's stop reason, where `answer` is only the text.
        model_name: The `model` label.
        pick: "first" or "last", to settle an answer in which several different values fit.
        repair: A function such as `json_repair.loads`, for malformed JSON that is surely not cut off.
        step: The step to count under, instead of the open call's.
    """
    call = current_call.get()
    shape = shape_of(schema, key, item) or inherited_shape(call)
    check_choices(pick, repair)
    handed = Handed(call, to_reply(answer, finish_reason, shape), Role.VERB, step)
    return handed.read(shape, model_name, pick, repair)


def read_text(
    answer: object,
    parse: Callable[[str], T | None],
    *,
    finish_reason: object = None,
    model_name: str | None = None,
    step: str | None = None,
) -> Reading[T, Any]:
    """Read an answer that is not JSON, such as a score or a yes or no, and count its outcome.

    `parse` gets the text without <think> blocks and an enclosing fence. If it raises or returns None, it is tried
    with more wrapping taken off, and then the outcome is `schema_mismatch`. An empty collection is `empty_result`.
    """
    shape = Text(parse)
    return Handed(current_call.get(), to_reply(answer, finish_reason), Role.VERB, step).read(shape, model_name)


def record(outcome: Outcome | str, *, model_name: str | None = None, step: str | None = None) -> None:
    """Count an answer that you judged yourself. Raises ValueError for a name that is not an outcome."""
    if not isinstance(outcome, str) or outcome not in UNDERSTOOD:
        raise ValueError(f"record() takes one of: {', '.join(Outcome)}")
    try:
        tell_outcome(current_call.get(), step, Finding(Outcome(outcome)), model_name)
    except Exception as error:
        runtime.problem("internal_error", "cannot count an answer", error)


def swallowed(error: BaseException, *, step: str | None = None) -> None:
    """Count the failure behind an exception, from an `except` block that goes on. Never raises."""
    with runtime.guard("swallowed() takes the exception that was caught"):
        if not isinstance(error, BaseException):
            runtime.problem("bad_input", "swallowed() takes the exception that was caught")
            error = Exception()
        Blame(current_call.get(), error, step).swallow()


def skip() -> None:
    """Say that no model was asked in this call, as on a cache hit. From here on, only a request counts in it."""
    if (call := current_call.get()) is not None:
        call.skip()


def check_choices(pick: object, repair: object) -> None:
    if pick not in (None, "first", "last"):
        raise ValueError('pick= takes "first" or "last"')
    if repair is not None and not callable(repair):
        raise TypeError("repair= takes a function from text to data, such as json_repair.loads")


def inherited_shape(call: CallState | None) -> Shape:
    return (call and call.options.shape) or ANY_JSON
