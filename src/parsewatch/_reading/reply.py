"""Anything that a caller can hold of an answer, brought to one form."""

import copy
import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from parsewatch._interrupts import pass_interrupt
from parsewatch._reading import stops
from parsewatch._reading.paths import fields_of, get, select, select_each
from parsewatch._reading.providers import (
    ARGUMENT_FIELDS,
    RESPONSES,
    Format,
    by_choice,
    error_in,
    format_of,
    response_fields,
    unwrap,
)
from parsewatch._reading.shapes import ANY_JSON, Shape

NO_DATA: Any = object()


class Reply:
    """An answer's text, tool-call arguments or parsed data, with what the provider said about it."""

    stop: str | None = None
    model: str | None = None
    id: str | None = None
    arguments: tuple[Any, ...] = ()
    tools: tuple[str | None, ...] = ()
    """The name of the tool that each of `arguments` is for."""
    has_other_output: bool = False
    """Audio, an image, or a call to one of the provider's own tools."""
    other_choices: tuple["Reply", ...] = ()
    data: Any = NO_DATA
    is_foreign = False
    """Not an answer of any kind that we know, such as an open file."""
    was_streamed = False
    may_be_cut: bool = False
    """A stream that ended with no stop reason."""

    def __init__(self, text: str) -> None:
        self.text = text

    def written(self) -> str:
        """What the model wrote, as text."""
        parts = (self.data,) if self.data is not NO_DATA else self.arguments
        if not any(part != "" for part in parts):
            return self.text
        return "\n".join(part if isinstance(part, str) else _as_json(part) for part in parts)

    def tool_calls(self) -> list["Reply"]:
        """Each as a reply of its own. One with no arguments, in an answer that ended well, has an empty object."""
        calls = []
        for tool, arguments in zip(self.tools, self.arguments, strict=True):
            calls.append(call := copy.copy(self))
            takes_none = arguments == "" and not (self.may_be_cut or stops.VERDICTS.get(self.stop or ""))
            call.text, call.tools, call.arguments = "", (tool,), ("{}" if takes_none else arguments,)
            call.other_choices = ()
        return calls

    def length(self) -> int | None:
        """In characters; None for data that came parsed."""
        if not self.arguments:
            return len(self.text) if self.data is NO_DATA else None
        return len(self.written()) if all(isinstance(part, str) for part in self.arguments) else None


def _as_json(data: Any) -> str:
    return json.dumps(data, default=str, ensure_ascii=False)


def to_reply(answer: Any, finish_reason: object = None, shape: Shape = ANY_JSON) -> Reply:
    reply = Reply(answer) if isinstance(answer, str) else _from_object(answer, shape)
    if finish_reason is not None and not stops.VERDICTS.get(reply.stop or ""):
        reply.stop = stops.normalise(finish_reason)
    return reply


def from_response(response: Any) -> Reply | None:
    """The reply in a provider's response; None if it is not one."""
    replies = replies_in(response, RESPONSES)
    return as_one(replies) if replies else None


def replies_in(response: Any, formats: tuple[Format, ...]) -> list[Reply]:
    """One for each choice."""
    if (where := format_of(response, formats)) is None:
        error = error_in(response)
        return [to_reply("", stops.of_error(get(error, "code")))] if error else []
    replies = [extract(choice, where) for _, choice in by_choice(response)]
    for reply in replies:
        if where.unfinished and not stops.VERDICTS.get(reply.stop or "") and select(response, where.unfinished):
            reply.stop = "incomplete"
    return replies


def as_one(choices: list[Reply]) -> Reply:
    choices[0].other_choices = tuple(choices[1:])
    return choices[0]


def extract(response: Any, where: Format) -> Reply:
    paths = where.text, where.calls, where.other, where.stop, where.refusal, where.blocked, where.error, where.model
    texts, calls, others, reasons, refusals, blocked, errors, models = select_each(response, paths)
    reply = Reply("".join([part for part in texts if isinstance(part, str)]))
    if calls:
        reply.arguments, reply.tools = tuple(map(arguments_of, calls)), tuple(map(tool_of, calls))
    if where.id and isinstance(name := get(response, where.id), str):
        reply.id = name
    if models and isinstance(models[0], str):
        reply.model = models[0]
    if any(refusals):
        reply.stop = "refusal"
    elif blocked:
        reply.stop = "content_filter"
    elif any(errors):
        reply.stop = stops.of_error(get(next(filter(None, errors)), "code"))
    elif reasons:
        reply.stop = stops.worst(reasons)
    reply.has_other_output = any(others) or reply.stop in stops.NOTHING_ASKED
    reply.may_be_cut = where.always_stops and not reasons
    return reply


def arguments_of(call: Any) -> Any:
    fields = fields_of(call, ARGUMENT_FIELDS)
    for name in ARGUMENT_FIELDS:
        if (value := fields.get(name)) is not None:
            return value
    return ""


def tool_of(call: Any) -> str | None:
    name = get(call, "name")
    return name if isinstance(name, str) else None


def _is_callers(answer: Any, shape: Shape) -> bool:
    """Data with the list that was asked for, or only the caller's fields, is no response however like one it looks."""
    if isinstance(answer, dict) and isinstance(answer.get(shape.key), list) and shape.key not in response_fields():
        return True
    given = shape.fields and fields_of(answer[0] if isinstance(answer, list) and answer else answer)
    return bool(given) and all(name in shape.fields for name in given)


def _from_object(answer: Any, shape: Shape = ANY_JSON) -> Reply:
    if answer is None:
        return Reply("")
    if isinstance(answer, bytes | bytearray | memoryview):
        # Invalid bytes become surrogates, which spoil a value but not the prose around it.
        return Reply(str(answer, "utf-8", "surrogateescape"))
    try:
        return (None if _is_callers(answer, shape) else from_response(unwrap(answer))) or from_data(answer)
    except Exception as error:
        pass_interrupt(error)
        return _foreign()


def from_data(answer: Any) -> Reply:
    reply = Reply("")
    if isinstance(answer, dict | list | int | float):
        reply.data = answer
    elif isinstance(answer, tuple):
        reply.data = list(answer)
    elif isinstance(answer, Mapping):
        reply.data = dict(answer)
    elif dataclasses.is_dataclass(answer):
        reply.data = {each.name: getattr(answer, each.name) for each in dataclasses.fields(answer)}
    elif getattr(answer, "__pydantic_root_model__", False):
        return _from_object(answer.root)
    elif hasattr(answer, "model_fields_set"):
        # Only what was set, so that a list which a default supplied is still seen to be missing.
        aliases = {name: spec.alias for name, spec in type(answer).model_fields.items()}
        reply.data = {aliases.get(name) or name: value for name, value in answer if name in answer.model_fields_set}
    else:
        return _foreign()
    return reply


def _foreign() -> Reply:
    reply = Reply("")
    reply.is_foreign = True
    return reply
