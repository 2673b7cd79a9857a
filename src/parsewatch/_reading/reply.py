"""Anything that a caller can hold of an answer, brought to one form."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from parsewatch._interrupts import pass_interrupt
from parsewatch._reading import stops
from parsewatch._reading.paths import get, select_each
from parsewatch._reading.providers import ARGUMENT_FIELDS, RESPONSES, Format, format_of, unwrap

NO_DATA: Any = object()


class Reply:
    """An answer's text, tool-call arguments or parsed data, with what the provider said about it."""

    stop: str | None = None
    model: str | None = None
    id: object = None
    arguments: tuple[Any, ...] = ()
    tools: tuple[str | None, ...] = ()
    """The name of the tool that each of `arguments` is for."""
    has_other_output: bool = False
    """Audio, an image, or a call to one of the provider's own tools."""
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
        return "\n".join(part if isinstance(part, str) else json.dumps(part, default=str) for part in parts)

    def length(self) -> int | None:
        """In characters; None for data that came parsed."""
        if not self.arguments:
            return len(self.text) if self.data is NO_DATA else None
        return len(self.written()) if all(isinstance(part, str) for part in self.arguments) else None


def to_reply(answer: Any, finish_reason: object = None) -> Reply:
    reply = Reply(answer) if isinstance(answer, str) else _from_object(answer)
    if finish_reason is not None and not stops.VERDICTS.get(reply.stop or ""):
        reply.stop = stops.normalise(finish_reason)
    return reply


def from_response(response: Any, formats: tuple[Format, ...] = RESPONSES) -> Reply | None:
    """The reply in a provider's response; None if it is not one."""
    where = format_of(response, formats)
    return None if where is None else extract(response, where)


def extract(response: Any, where: Format) -> Reply:
    paths = where.text, where.calls, where.other, where.stop, where.refusal, where.blocked, where.error, where.model
    texts, calls, others, reasons, refusals, blocked, errors, models = select_each(response, paths)
    reply = Reply("".join([part for part in texts if isinstance(part, str)]))
    if calls:
        reply.arguments, reply.tools = tuple(map(_arguments_of, calls)), tuple(map(_tool_of, calls))
    reply.has_other_output = any(others)
    reply.id = get(response, where.id) if where.id else None
    if models and isinstance(models[0], str):
        reply.model = models[0]
    if any(refusals):
        reply.stop = "refusal"
    elif blocked:
        reply.stop = "content_filter"
    elif errors:
        reply.stop = "error"
    elif reasons:
        reasons = [stops.normalise(reason) for reason in reasons]
        reply.stop = next((reason for reason in reasons if stops.VERDICTS.get(reason)), reasons[-1])
    reply.may_be_cut = where.always_stops and not reasons
    return reply


def _arguments_of(call: Any) -> Any:
    return next((value for name in ARGUMENT_FIELDS if (value := get(call, name)) is not None), "")


def _tool_of(call: Any) -> str | None:
    name = get(call, "name")
    return name if isinstance(name, str) else None


def _from_object(answer: Any) -> Reply:
    if answer is None:
        return Reply("")
    if isinstance(answer, bytes | bytearray | memoryview):
        # Invalid bytes become surrogates, which spoil a value but not the prose around it.
        return Reply(str(answer, "utf-8", "surrogateescape"))
    try:
        if isinstance(answer, list) and answer and getattr(answer[0], "type", None) in ("text", "thinking", "tool_use"):
            answer = {"type": "message", "content": answer, "stop_reason": ""}  # Anthropic's `message.content`
        return from_response(unwrap(answer)) or from_data(answer)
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
