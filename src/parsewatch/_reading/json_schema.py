"""Validating an answer against a JSON Schema that the user passed."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import jsonschema_rs

from parsewatch._reading.layout import Outline
from parsewatch._reading.result import ErrorCounts
from parsewatch._reading.subschemas import Node, alternatives, members, required_keys, resolve, types_of

# A dict with none of these would accept every answer. It is an example, or a schema inside its envelope.
_CONSTRAINTS = {"type", "properties", "required", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"}
_MOST_ERRORS_LISTED = 10_000


class _Invalid(Exception):
    """Holds the data, and has no message: the library's own messages quote the answer's keys even when masked."""

    def __init__(self, data: Any) -> None:
        self.data = data


class JsonSchemaValidator:
    def __init__(self, schema: Node, option: str) -> None:
        if _CONSTRAINTS.isdisjoint(schema):
            raise TypeError(f'{option}= takes a type, or the JSON Schema itself, such as {{"type": "object", ...}}')
        try:
            self._validator = jsonschema_rs.validator_for(schema, offline=True, mask="…")
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0]
            raise ValueError(f"{option}= is not a valid, self-contained JSON Schema: {cause}") from None
        self.outline = Outline(_as_core_schema(schema))

    def validate(self, data: Any) -> Any:
        if not self._validator.is_valid(data):
            raise _Invalid(data)
        return data

    def for_lists(self) -> Callable[[Any], Any]:
        return lambda entries: [self.validate(entry) for entry in entries]

    def texts_for_containers(self, error: Exception) -> set[str]:
        """The strings that may stand where an object or a list has to."""
        errors = (
            islice(self._validator.iter_errors(error.data), _MOST_ERRORS_LISTED) if isinstance(error, _Invalid) else ()
        )
        return {each.instance for each in errors if isinstance(each.instance, str)}

    def count(self, error: Exception, into: ErrorCounts) -> None:
        if not isinstance(error, _Invalid):
            into["(root)", "validator_raised"] += 1
            return
        for number, each in enumerate(self._validator.iter_errors(error.data)):
            if number == _MOST_ERRORS_LISTED:
                into["(root)", "too_many_errors"] += 1
                return
            if isinstance(each.kind, jsonschema_rs.ValidationErrorKind.Required):
                into[self.outline.path((*each.instance_path, each.kind.property)), "missing"] += 1
            else:
                into[self.outline.path(tuple(each.instance_path)), each.kind.name] += 1


def _as_core_schema(root: Node) -> Node:
    """Its objects, lists and optional keys in the form of pydantic's core schema, which `Outline` reads."""
    definitions: dict[int, Node] = {}

    def refer(schema: Any) -> Node:
        node = resolve(schema, root)
        choices = [each for each in alternatives(node) if types_of(resolve(each, root)) != {"null"}]
        if len(choices) == 1 and "properties" not in node:
            node = resolve(choices[0], root)
        if not node:
            return {"type": "any"}
        if id(node) not in definitions:
            definitions[id(node)] = {}  # It may refer to itself.
            definitions[id(node)] = {**convert(node), "ref": str(id(node))}
        return {"type": "definition-ref", "schema_ref": str(id(node))}

    def convert(node: Node) -> Node:
        if "array" in types_of(node):
            return {"type": "list", "items_schema": refer(node.get("items"))}
        required = required_keys(node)
        fields = {
            key: {"type": "typed-dict-field", "schema": refer(schema), "required": key in required}
            for key, schema in members(node).items()
        }
        return {"type": "typed-dict", "fields": fields}

    return {"type": "definitions", "schema": refer(root), "definitions": list(definitions.values())}
