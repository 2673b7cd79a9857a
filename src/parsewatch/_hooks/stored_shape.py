"""An answer's shape as a fixture stores it, so that replay has to import nothing."""

from typing import Any

from _parsewatch_boot.forks import importing
from parsewatch._events import Content, Outcome
from parsewatch._interrupts import ignoring
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON, shape_of

_BY_VALIDATION = (Outcome.SCHEMA_MISMATCH, Outcome.MISSING_KEY, Outcome.ALL_CANDIDATES_INVALID)


def stored_shape(content: Content, outcome: Outcome) -> dict[str, Any]:
    is_item = content.item is not None
    given = content.item if is_item else content.schema
    fields = {"key": content.key, "schema_type": _name(content.schema), "item_type": _name(content.item)}
    if given is None or isinstance(given, dict):
        return {**fields, "json_schema": given}
    with ignoring(Exception):  # Not every type has a JSON Schema.
        with importing:
            from pydantic import TypeAdapter

            schema = TypeAdapter(given).json_schema()
        shape = shape_of(None, content.key, schema) if is_item else shape_of(schema, content.key, None)
        is_same = outcome not in _BY_VALIDATION or read_reply(Reply(content.text), shape or ANY_JSON).outcome is outcome
        return {**fields, "json_schema": schema, "needs_type": not is_same}
    return {**fields, "needs_type": True}


def _name(schema: Any) -> str | None:
    """`module:Name`, or else a description."""
    if schema is None or isinstance(schema, dict):
        return None if schema is None else "JSON Schema"
    is_class = isinstance(schema, type) and not hasattr(schema, "__origin__")
    return f"{schema.__module__}:{schema.__qualname__}" if is_class else str(schema)[:200]
