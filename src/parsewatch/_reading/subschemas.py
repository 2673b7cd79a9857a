"""Finding one's way in a JSON Schema, or in Gemini's dialect of it. What makes no sense constrains nothing."""

from typing import Any

Node = dict[str, Any]

_LONGEST_REFERENCE_CHAIN = 20


def resolve(schema: Any, root: Node) -> Node:
    """The schema behind any references into `root`. No other reference is followed."""
    for _ in range(_LONGEST_REFERENCE_CHAIN):
        if not isinstance(schema, dict):
            break
        reference = schema.get("$ref", schema.get("ref"))
        if not isinstance(reference, str):
            return schema
        schema = root if reference.startswith("#") else None
        for name in reference.split("/")[1:]:
            schema = schema.get(name.replace("~1", "/").replace("~0", "~")) if isinstance(schema, dict) else None
    return {}


def types_of(node: Node) -> set[str]:
    """Empty where any type will do."""
    declared = node.get("type") or ("object" if "properties" in node else [])
    types = {name.lower() for name in _listed([declared] if isinstance(declared, str) else declared, str)}
    return types | {"null"} if types and node.get("nullable") else types


def members(node: Node) -> Node:
    properties = node.get("properties")
    return properties if isinstance(properties, dict) else {}


def required_keys(node: Node) -> list[str]:
    return _listed(node.get("required"), str)


def alternatives(node: Node) -> list[Node]:
    return _listed(node.get("anyOf") or node.get("any_of") or node.get("oneOf"), dict)


def parts(node: Node) -> list[Node]:
    return _listed(node.get("allOf"), dict)


def _listed(value: Any, kind: type) -> list[Any]:
    return [each for each in value if isinstance(each, kind)] if isinstance(value, list) else []
