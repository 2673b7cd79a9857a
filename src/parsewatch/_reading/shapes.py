"""What the caller asked for, and whether a parsed value is that."""

import json
from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from _parsewatch_boot.forks import importing
from parsewatch._events import Outcome
from parsewatch._interrupts import pass_interrupt
from parsewatch._reading.encoded import decoded, validate_decoding
from parsewatch._reading.layout import field_of, is_near
from parsewatch._reading.result import AnyReading, ErrorCounts, Reading

if TYPE_CHECKING:
    from parsewatch._reading.json_schema import JsonSchemaValidator
    from parsewatch._reading.validation import TypeValidator

    Validator = TypeValidator | JsonSchemaValidator

_BLANKS: tuple[Any, ...] = (None, {}, [])
_ARGUMENTS = {"arguments", "args", "parameters", "params", "input", "tool_input", "action_input", "function"}
_TOOL_NAMES = {"name", "tool", "tool_name", "action", "type", "id"}


class Shape:
    """The loosest shape: any JSON object or array fits."""

    schema: Any = None
    item: Any = None
    key: str | None = None
    validator: "Validator | None" = None
    names: Collection[str] = ()
    """Keys that mark an object as a try at this shape. With none, every object is one."""
    fields: Collection[str] = ()
    """The keys that the caller's type has."""
    is_bare_list = False
    entry_names: tuple[str, ...] = ()
    """The keys that every entry has."""

    def __reduce__(self) -> tuple[Any, ...]:
        return shape_of, (self.schema, self.key, self.item)

    def fit(self, data: Any) -> AnyReading:
        if not isinstance(data, dict | list):
            return Reading(Outcome.NO_JSON_FOUND)
        return whole(data)

    def meaning(self, data: Any) -> Any:
        """The part of a fitting value that two values must share to be the same answer."""
        return data

    def join(self, readings: list[AnyReading]) -> AnyReading:
        """Of tool calls that all fit, and differ."""
        return Reading(Outcome.AMBIGUOUS_JSON)

    def is_try(self, data: Any) -> bool:
        return isinstance(data, dict) and any(is_near(key, name) for key in data for name in self.names)

    def is_among(self, keys: Collection[str]) -> bool:
        """Whether a schema with these top-level keys asks for this shape."""
        return self.key in keys


class Entries(Shape):
    """A list, under a key or at the top, whose entries are validated one by one."""

    def __init__(self, key: str | None, item: Any) -> None:
        self.key, self.item, self.is_bare_list = key, item, key is None
        self.names = () if key is None else (key,)
        self.validator = None if item is None else _validator(item, "item")
        self._validate_all = None
        self.fields = self.validator.outline.layout.keys if self.validator else ()
        if self.validator:
            outline = self.validator.outline
            fields = outline.layout.fields
            self._accepts_anything = bool(fields) and not any(each.is_required for each in fields)
            self.entry_names = tuple(each.keys[0] for each in fields if each.is_required)
            self._can_mislead = self._accepts_anything or outline.has_defaulted_list
            self._validate_all = self.validator.for_lists()

    def fit(self, data: Any) -> AnyReading:
        entries = self.meaning(data)
        if not isinstance(entries, list):
            return Reading(Outcome.MISSING_KEY if isinstance(data, dict | list) else Outcome.NO_JSON_FOUND)
        if not entries:
            return whole([])
        if entries is data and (self.fields or self.key) and _is_call(data, self.fields):
            return Reading(Outcome.MISSING_KEY)
        errors: ErrorCounts | None = None
        try:
            kept = self._validate_all(entries) if self._validate_all else _not_blank(entries)
            is_settled = self.validator is None or not self._can_mislead
        except Exception as error:
            pass_interrupt(error)
            is_settled = False
        if not is_settled and self.validator:
            errors = Counter()
            kept = self._validate_each(self.validator, entries, errors)
        if entries is data and self.key is not None and (not kept or _wraps(entries, self.key)):
            # Without the key, only usable entries show that this list is the one that was asked for.
            return Reading(Outcome.MISSING_KEY, field_errors=errors)
        return Reading(Outcome.OK if kept else Outcome.ALL_CANDIDATES_INVALID, kept, kept, len(entries), errors)

    def meaning(self, data: Any) -> Any:
        if self.key is None or not isinstance(data, dict):
            return data
        entries = data.get(self.key)
        return decoded(entries) if isinstance(entries, str) else entries

    def join(self, readings: list[AnyReading]) -> AnyReading:
        kept, offered = [item for each in readings for item in each.items], sum(each.offered for each in readings)
        errors = sum((Counter(each.field_errors) for each in readings), Counter[tuple[str, str]]())
        outcome = Outcome.REPAIRED if any(each.outcome is Outcome.REPAIRED for each in readings) else Outcome.OK
        return Reading(outcome if kept or not offered else Outcome.ALL_CANDIDATES_INVALID, kept, kept, offered, errors)

    def _validate_each(self, validator: "Validator", entries: list[Any], errors: ErrorCounts) -> list[Any]:
        layout, kept = validator.outline.layout, []
        for entry in entries:
            try:
                item, entry = validate_decoding(validator, entry)
            except Exception as error:
                pass_interrupt(error)
                validator.count(error, errors)
                continue
            if self._accepts_anything and isinstance(entry, dict) and not layout.supplied(item, entry):
                errors["(root)", "no_known_field"] += 1
            elif validator.outline.has_defaulted_list and (
                path := layout.misnamed_list(item, entry, validator.validate)
            ):
                errors[path, "missing"] += 1
            else:
                kept.append(item)
        return kept


class Schema(Shape):
    """A type for the whole answer, perhaps with one list in it that counts as the entries."""

    validator: "Validator"

    def __init__(self, schema: Any, key: str | None) -> None:
        self.schema = schema
        self.validator = _validator(schema, "schema")
        outline = self.validator.outline
        fields = [] if outline.is_list else outline.layout.fields
        self.names = self.fields = outline.layout.keys
        self._fields, self.is_bare_list = fields, outline.is_list
        self._accepts_anything = bool(fields) and not any(each.is_required for each in fields)
        if key is None and len(fields) == 1 and fields[0].is_list:
            key = fields[0].name
        self._list = next((each for each in fields if key in each.keys), None)
        if key is not None and fields and self._list is None:
            raise ValueError(f"key={key!r} is not a field of the schema; pass one of {sorted(self.names)}")
        self.key = self._list.name if self._list else key
        self._keys = self._list.keys if self._list else () if key is None else (key,)

    def fit(self, data: Any) -> AnyReading:
        is_bare_list = bool(self._keys) and isinstance(data, list)
        if self.fields and _is_call(data, self.fields):
            return Reading(Outcome.MISSING_KEY if self._keys else Outcome.SCHEMA_MISMATCH)
        data = self.meaning(data)
        try:
            value, data = validate_decoding(self.validator, data)
        except Exception as error:
            pass_interrupt(error)
            errors: ErrorCounts = Counter()
            self.validator.count(error, errors)
            lacks_list = bool(self._keys) and isinstance(data, dict) and data.keys().isdisjoint(self._keys)
            outcome = Outcome.MISSING_KEY if lacks_list or is_bare_list else Outcome.SCHEMA_MISMATCH
            return Reading(outcome, field_errors=errors)

        outline = self.validator.outline
        if self._list and isinstance(data, dict) and self.key not in outline.layout.supplied(value, data):
            return Reading(Outcome.MISSING_KEY, field_errors={(str(self.key), "missing"): 1})
        if outline.has_defaulted_list and (path := outline.layout.misnamed_list(value, data, self.validator.validate)):
            return Reading(Outcome.MISSING_KEY, field_errors={(path, "missing"): 1})
        is_hollow = self._accepts_anything and isinstance(data, dict) and not outline.layout.supplied(value, data)
        if is_hollow or (outline.has_all_default_model and _holds_hollow_model(value)):
            return Reading(Outcome.SCHEMA_MISMATCH, field_errors={("(root)", "no_known_field"): 1})

        if self.key is not None:
            entries = field_of(value, self.key)
        elif outline.is_list:
            entries = getattr(value, "root", value)
        else:
            return Reading(Outcome.OK, value)
        is_null = entries is None and self._list is not None
        if not is_null and not isinstance(entries, list | tuple | set | frozenset):
            return Reading(Outcome.MISSING_KEY)
        items = list(entries or ())
        return Reading(Outcome.OK if items else Outcome.EMPTY_RESULT, value, items, len(items))

    def meaning(self, data: Any) -> Any:
        if self._keys and isinstance(data, list):
            return {self._keys[0]: data}
        for key in self._keys if isinstance(data, dict) else ():
            if isinstance(data.get(key), str):
                return {**data, key: decoded(data[key])}
        return data

    def is_among(self, keys: Collection[str]) -> bool:
        return bool(self._fields) and all(any(key in keys for key in each.keys) for each in self._fields)


class Text(Shape):
    """An answer that is not JSON, and the caller's function that parses it."""

    def __init__(self, parse: Callable[[str], Any]) -> None:
        if not callable(parse):
            raise TypeError("parse is a function of the answer's text, such as float")
        self.parse = parse

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.parse,)


ANY_JSON = Shape()


def shape_of(schema: Any, key: str | None, item: Any) -> Shape | None:
    """The shape for a caller's options, if they give one. Raises TypeError or ValueError for wrong ones."""
    if schema is key is item is None:
        return None
    options = _hashable(schema), key, _hashable(item)
    try:
        hash(options)
    except TypeError:  # An annotation with a list in it, say.
        return _cached_shape.__wrapped__(*options)
    return _cached_shape(*options)


class _SchemaText(str):
    """A JSON Schema dict in a form that can be cached, and that its owner cannot change afterwards."""


def _hashable(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    try:
        return _SchemaText(json.dumps(schema))
    except TypeError:
        raise TypeError('a dict is taken for a JSON Schema, such as {"type": "object"}; this one is not JSON') from None


@lru_cache(maxsize=512, typed=True)
def _cached_shape(schema: Any, key: str | None, item: Any) -> Shape:
    schema, item = (json.loads(each) if isinstance(each, _SchemaText) else each for each in (schema, item))
    if key is not None and not isinstance(key, str):
        raise TypeError('key= takes the name of the list in the answer, such as key="items"')
    if schema is not None:
        if item is not None:
            raise TypeError("pass schema= to validate the whole answer or item= to validate each entry, not both")
        return Schema(schema, key)
    return Entries(key, item)


def whole(value: Any) -> AnyReading:
    """The reading of a value that needs no validation."""
    items = value if isinstance(value, list) else []
    is_empty = isinstance(value, list | dict | tuple | set) and not value
    return Reading(Outcome.EMPTY_RESULT if is_empty else Outcome.OK, value, items, len(items))


def _validator(schema: Any, option: str) -> "Validator":
    with importing:  # Each library loads on first use, and loads more of itself for some schemas.
        if isinstance(schema, dict):
            from parsewatch._reading.json_schema import JsonSchemaValidator

            return JsonSchemaValidator(schema, option)
        from parsewatch._reading.validation import TypeValidator

        return TypeValidator(schema, option)


def _holds_hollow_model(value: Any) -> bool:
    """A model made only of defaults, as the member of a union or in a top-level list."""
    models = (each for each in (value if isinstance(value, list) else [value]) if hasattr(each, "model_fields_set"))
    return any(each.model_fields_set.isdisjoint(type(each).model_fields) for each in models)


def _not_blank(entries: list[Any]) -> list[Any]:
    return [entry for entry in entries if (entry.strip() if isinstance(entry, str) else entry not in _BLANKS)]


def _wraps(entries: list[Any], key: str) -> bool:
    """Whether the list holds the whole answer, parsed or as text, and not its entries."""
    first = entries[0]
    if isinstance(first, dict) and isinstance(first.get(key), list):
        return True
    texts = first.values() if isinstance(first, dict) else [first]
    return any(isinstance(text, str) and f'"{key}":' in text for text in texts)


def _is_call(data: Any, known: Collection[str]) -> bool:
    """Whether it is a tool call's envelope, or a list of them, and the shape does not ask for one."""
    call = data[0] if isinstance(data, list) and data else data
    if not isinstance(call, dict) or _ARGUMENTS.isdisjoint(call) or _TOOL_NAMES.isdisjoint(call):
        return False
    # An answer with a field of its own may also have a key like those.
    has_own_field = any(key in known and key not in _TOOL_NAMES for key in call)
    return not has_own_field and any(
        isinstance(call[key], dict) or str(call[key])[:1] == "{" for key in _ARGUMENTS & {*call}
    )
