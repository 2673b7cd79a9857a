"""Hearing of what lenient parsers and validators are given. Nothing listens until a model has been asked."""

from __future__ import annotations

import sys
from _thread import _local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

# Their models are validated for every chunk of a stream, and are never the answer.
_ENVELOPES = (
    *(f"{sdk}.{module}" for sdk in ("openai", "anthropic", "groq") for module in ("types.", "_models")),
    *("litellm.types.", "langchain_core.messages.", "langchain_core.outputs.", "ollama._types", "google.genai.types"),
)

listeners: list[Any] = []


def tapping_repair(parse: Function) -> Function:
    def repair(*args: Any, **kwargs: Any) -> Any:
        result = parse(*args, **kwargs)
        for listener in listeners:
            listener.repaired(args[0] if args else kwargs.get("json_str"), result)
        return result

    return repair


def pickling_as_schema(_reduce: Function) -> Function:
    """With any plugin, pydantic puts each validator in a wrapper that cannot be unpickled.

    It is built anew by pydantic alone, so that a pickle loads without us, and is heard in a worker that has us.
    """
    create_schema_validator = sys.modules["pydantic.plugin._schema_validator"].create_schema_validator

    def reduce(wrapper: Any, protocol: int) -> Any:
        schema, config, *newer = wrapper._schema_validator.__reduce_ex__(protocol)[1]
        arguments: tuple[Any, ...] = schema, None, "", "", "TypeAdapter", config, {}, *newer
        return create_schema_validator, arguments[: create_schema_validator.__code__.co_argcount]

    return reduce


class _Inputs(_local):
    def __init__(self) -> None:
        self.by_validation: dict[_Validation, Any] = {}


_inputs = _Inputs()


class _Validation:
    """pydantic's handler for one way of calling one validator."""

    def __init__(self, schema: Any, kind: object, *, is_json: bool) -> None:
        self.schema, self.kind, self.is_json = schema, kind, is_json

    def on_enter(self, input: Any = None, *_: Any, **__: Any) -> None:
        # The SDKs validate the answer's text as a string, which says nothing of its content.
        if listeners and (self.is_json or type(input) in (dict, list)):
            _inputs.by_validation[self] = input

    def on_success(self, _result: Any) -> None:
        self.on_exception(None)

    def on_exception(self, error: Exception | None) -> None:
        if listeners and self in _inputs.by_validation:
            listeners[0].validated(self, _inputs.by_validation.pop(self), error)

    on_error = on_exception


def tapping_jsonschema(validate: Function) -> Function:
    validation = _Validation({"type": "model"}, validate, is_json=False)

    def tapped(*args: Any, **kwargs: Any) -> Any:
        validation.on_enter(args[0] if args else kwargs.get("instance"))
        try:
            validate(*args, **kwargs)
        except Exception as error:
            validation.on_exception(error)
            raise
        validation.on_success(None)

    return tapped


class _Plugin:
    def new_schema_validator(self, schema: Any, kind: Any, path: Any, *_: Any, **__: Any) -> tuple[Any, Any, None]:
        if str(path.module).startswith(_ENVELOPES):
            return None, None, None
        return _Validation(schema, kind, is_json=False), _Validation(schema, kind, is_json=True), None


pydantic_plugin = _Plugin()
