"""Running pydantic on an answer, and counting what it rejects without quoting it."""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from pydantic import BaseModel, FailFast, TypeAdapter, ValidationError
from pydantic_core import to_json
from pydantic_core.core_schema import ErrorType

from _parsewatch_boot.forks import importing
from parsewatch._interrupts import pass_interrupt
from parsewatch._reading.layout import Outline
from parsewatch._reading.result import ErrorCounts

# An application's own error type is free text, which could quote the answer.
_KNOWN_ERRORS = frozenset(get_args(ErrorType))
_CONTAINERS = ("model", "model_attributes", "dataclass", "dict", "list", "set", "frozen_set", "tuple")
_NO_CONTAINER = {f"{kind}_type" for kind in _CONTAINERS}
_MOST_ERRORS_LISTED = 10_000


class TypeValidator:
    def __init__(self, schema: Any, option: str) -> None:
        try:
            if isinstance(schema, str | list | BaseModel):
                raise TypeError("not a type")
            adapter: TypeAdapter[Any] = TypeAdapter(schema)
            self.outline = Outline(adapter.core_schema)
        except Exception as error:
            pass_interrupt(error)
            raise TypeError(f"{option}= takes a type that pydantic can validate, or a JSON Schema dict") from error
        self.validate = self._validating(adapter)
        self._schema = schema

    def for_lists(self) -> Callable[[Any], Any]:
        """A validator of whole lists of this type, which gives up at the first bad entry."""
        list_type: Any = list
        with importing:
            return self._validating(TypeAdapter(Annotated[list_type[self._schema], FailFast()]))

    def _validating(self, adapter: TypeAdapter[Any]) -> Callable[[Any], Any]:
        if self.outline.is_strict:
            # Strict mode takes a string for a date or an enum only when it knows the input is JSON.
            return lambda data: adapter.validate_json(to_json(data))
        return adapter.validator.validate_python

    def texts_for_containers(self, error: Exception) -> set[str]:
        """The strings that stand where an object or a list has to."""
        if not isinstance(error, ValidationError) or error.error_count() > _MOST_ERRORS_LISTED:
            return set()
        errors = error.errors(include_url=False, include_context=False)
        return {each["input"] for each in errors if each["type"] in _NO_CONTAINER and isinstance(each["input"], str)}

    def count(self, error: Exception, into: ErrorCounts) -> None:
        if not isinstance(error, ValidationError):
            into["(root)", "validator_raised"] += 1
        elif error.error_count() > _MOST_ERRORS_LISTED:
            into["(root)", "too_many_errors"] += 1
        else:
            for each in error.errors(include_url=False, include_context=False, include_input=False):
                kind = each["type"] if each["type"] in _KNOWN_ERRORS else "custom"
                into[self.outline.path(each["loc"]), kind] += 1
