"""Objects and lists that the model sent as JSON strings."""

from typing import TYPE_CHECKING, Any

from parsewatch._interrupts import pass_interrupt
from parsewatch._reading.syntax import parse_if_whole

if TYPE_CHECKING:
    from parsewatch._reading.shapes import Validator

_MOST_LEVELS = 3


def validate_decoding(validator: "Validator", data: Any, levels: int = _MOST_LEVELS) -> tuple[Any, Any]:
    """The validated value, and the data that gave it. A string is decoded only where the validator refuses one."""
    try:
        return validator.validate(data), data
    except Exception as error:
        pass_interrupt(error)
        values = {text: decoded(text) for text in validator.texts_for_containers(error)}
        if not levels or all(value is text for text, value in values.items()):
            raise
    return validate_decoding(validator, _replaced(data, values), levels - 1)


def decoded(text: str) -> Any:
    """The object or list that a string holds, or else the string."""
    value = parse_if_whole(text) if text.lstrip().startswith(("{", "[")) else None
    return value if isinstance(value, dict | list) else text


def _replaced(data: Any, values: dict[str, Any]) -> Any:
    if isinstance(data, dict):
        return {key: _replaced(value, values) for key, value in data.items()}
    if isinstance(data, list):
        return [_replaced(entry, values) for entry in data]
    return values.get(data, data) if isinstance(data, str) else data
