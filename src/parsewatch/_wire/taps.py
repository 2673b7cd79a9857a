"""Hearing what the application's own parsers make of the answers: json, the lenient ones, and pydantic."""

import functools
import json
import sys
from types import FrameType
from typing import Any

from _parsewatch_boot import parsers
from parsewatch._calls.book import book
from parsewatch._calls.parses import hear
from parsewatch._calls.sources import Heard, streams
from parsewatch._interrupts import is_interrupt, pass_interrupt
from parsewatch._reading.reader import MAX_BYTES
from parsewatch._runtime import runtime

# What these parse is an envelope, once for every chunk of a stream.
_TRANSPORTS = ("parsewatch.", "httpx", "requests.", "aiohttp.", "botocore.", "openai._", "anthropic._streaming")
_JSON = ("json", "json.decoder")
_LENIENT = ("json_repair", "yaml", "_parsewatch_boot")
_VALIDATORS = ("pydantic", "_parsewatch_boot")
_WITH_FIELDS = ("model", "typed-dict", "dataclass", "arguments")


def install() -> None:
    if not parsers.listeners:
        parsers.listeners.append(_Listener())
        _tap_json()


def _tap_json() -> None:
    """`json.loads` and `JSONDecoder.decode` both come here."""
    raw_decode = json.JSONDecoder.raw_decode

    @functools.wraps(raw_decode)
    def tapped(self: json.JSONDecoder, s: str, idx: int = 0) -> tuple[Any, int]:
        try:
            result = raw_decode(self, s, idx)
        except ValueError as error:
            _decoded(s, idx, None, error)
            raise
        # A success matters only to an answer in doubt. Text that is left over may yet make it a failure.
        if (book.memory.awaits_a_parse or result[1] != len(s)) and not _is_envelope(result[0]):
            _decoded(s, idx, result, None)
        return result

    json.JSONDecoder.raw_decode = tapped  # type: ignore[method-assign]


def _is_envelope(value: Any) -> bool:
    """The commonest, which is known for less than it costs to look at who parses it."""
    return type(value) is dict and value.get("object") in ("chat.completion.chunk", "chat.completion")


def _decoded(text: str, start: int, result: tuple[Any, int] | None, error: ValueError | None) -> None:
    if not book.memory.has_completions or len(text) > MAX_BYTES:
        return
    try:
        if error is not None:
            pass_interrupt(error)
        caller = nearest = sys._getframe(1).f_back or sys._getframe(1)
        while (module := caller.f_globals.get("__name__")) in _JSON and caller.f_back is not None:
            caller = caller.f_back
        if str(module).startswith(_TRANSPORTS):
            return
        # `loads` refuses text that is left over, and `raw_decode` does not.
        if result is None or (caller is not nearest and text[result[1] :].strip()):
            hear(Heard(text[start:], is_json=False), caller)
        else:
            hear(Heard(text[start : result[1]], is_json=True, value=result[0]), caller)
    except Exception as fault:
        runtime.problem("internal_error", "cannot follow the application's parser", fault)


def _beyond(packages: tuple[str, ...], frame: FrameType) -> FrameType:
    """The frame that called into these packages."""
    while frame.f_back is not None and str(frame.f_globals.get("__name__")).partition(".")[0] in packages:
        frame = frame.f_back
    return frame


class _Listener:
    def repaired(self, text: object, result: Any) -> None:
        """A lenient parser gives up by returning something that is no object or list."""
        if not isinstance(text, str) or not book.memory.has_completions:
            return
        with runtime.guard("cannot follow the application's parser"):
            result = result[0] if isinstance(result, tuple) else result
            is_json = result.startswith(("{", "[")) if isinstance(result, str) else isinstance(result, dict | list)
            hear(Heard(text, is_json, value=result), _beyond(_LENIENT, sys._getframe(1)))

    def validated(self, validation: Any, given: Any, error: Exception | None) -> None:
        matters = (
            (book.memory.has_completions or streams.is_open) and not is_interrupt(error)
            if error
            else book.memory.awaits_a_parse
        )
        if not matters:
            return
        try:
            if (text := _as_text(given, validation.is_json)) is not None:
                kinds = _kinds(error)
                is_json = not (validation.is_json and kinds == {"json_invalid"})
                validator = validation.kind if _has_fields(validation) else None
                is_valid = error is None if is_json and _has_fields(validation) else None
                caller = _beyond(_VALIDATORS, sys._getframe(1))
                value = None if validation.is_json else given
                hear(Heard(text, is_json, is_valid, value, kinds == {"missing"}, validator), caller)
        except Exception as fault:
            runtime.problem("internal_error", "cannot follow the application's parser", fault)


def _as_text(given: Any, is_json: bool) -> str | None:
    """None for what cannot be an answer, such as data with other objects in it."""
    if is_json:
        text = given.decode(errors="replace") if isinstance(given, bytes | bytearray) else given
        return text if isinstance(text, str) else None
    try:
        return json.dumps(given, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        pass_interrupt(error)
        return None


def _kinds(error: Any) -> set[str]:
    """Of pydantic's errors."""
    return {each["type"] for each in error.errors(include_url=False)} if hasattr(error, "error_count") else set()


@functools.lru_cache(maxsize=1024)
def _has_fields(validation: Any) -> bool:
    """A validator of any dict accepts every answer, which says nothing."""
    nodes, seen = [validation.schema], set()
    while nodes:
        node = nodes.pop()
        if isinstance(node, dict) and node.get("type") in _WITH_FIELDS:
            return True
        if isinstance(node, dict | list | tuple) and id(node) not in seen:
            seen.add(id(node))
            nodes += node.values() if isinstance(node, dict) else node
    return False
