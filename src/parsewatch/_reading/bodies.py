"""The replies in an HTTP response's body, one for each choice, found as the bytes arrive."""

import io
import json
from collections.abc import Iterator
from typing import Any

from parsewatch._interrupts import pass_interrupt
from parsewatch._reading.paths import get, select
from parsewatch._reading.reader import MAX_BYTES
from parsewatch._reading.reply import Reply, from_response
from parsewatch._reading.streams import Assembler

# JSON's escapes make a body several times as long as the text in it.
MAX_BODY_BYTES = 4 * MAX_BYTES

_MAX_CHOICES = 128


class Body:
    """JSON, server-sent events or JSON Lines. Of a stream it keeps only the answer and the unfinished line."""

    def __init__(self, *, is_stream: bool) -> None:
        self.is_stream = is_stream
        self._unread = bytearray()
        self._choices: dict[int, Assembler] = {}
        self._whole: list[Reply] = []
        self._has_end_mark = False
        self._has_json = False
        self._error: Any = None

    @property
    def has_completion(self) -> bool:
        return bool(self._whole) or any(each.saw_answer for each in self._choices.values())

    @property
    def is_unknown_format(self) -> bool:
        """It holds data, and neither a completion that we know nor an error."""
        return self._has_json and not self._error

    @property
    def error_code(self) -> object:
        return get(self._error, "code") if isinstance(self._error, dict) else None

    @property
    def progress(self) -> object:
        """It changes whenever the replies do."""
        return len(self._whole), [each.progress for each in self._choices.values() if each.saw_answer]

    @property
    def is_finished(self) -> bool:
        """Whether a stream has said that it is over."""
        answering = [each for each in self._choices.values() if each.saw_answer]
        return bool(answering) and (self._has_end_mark or all(each.is_finished for each in answering))

    @property
    def is_oversized(self) -> bool:
        return len(self._unread) > MAX_BODY_BYTES or sum(each.size for each in self._choices.values()) > MAX_BYTES

    def add(self, part: bytes | str | dict[str, Any]) -> None:
        """A library may have decoded it, or even parsed it."""
        if isinstance(part, dict):
            self._add_data(part)
            return
        part = part.encode(errors="replace") if isinstance(part, str) else part
        self._unread += part
        if self.is_stream and b"\n" in part:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                self._add_line(line)

    def end(self) -> None:
        rest, self._unread = self._unread, bytearray()
        if (data := None if self.is_stream else parse_body(rest)) is None:
            for line in io.BytesIO(rest):
                self._add_line(line)
        elif isinstance(data, list):  # Gemini streams one JSON array.
            for chunk in data:
                self._add_chunk(chunk)
        else:
            self._add_data(data)

    def replies(self) -> list[Reply]:
        """Empty if the body holds no completion, or none so far."""
        return self._whole or [each.reply() for _, each in sorted(self._choices.items()) if each.saw_answer]

    def _add_data(self, data: Any) -> None:
        if not self.is_stream:
            self._note(data)
            self._whole = [reply for _, choice in _by_choice(data) if (reply := from_response(choice))]
        elif wrapped := select(data, "chunk.bytes"):  # Bedrock wraps a model's own events.
            self._add_chunk(parse_body(wrapped[0]))
        else:
            self._add_chunk(data)

    def _add_line(self, line: bytes | bytearray) -> None:
        event = line.removeprefix(b"data:").strip()
        if event == b"[DONE]":
            self._has_end_mark = True
        elif event.startswith(b"{"):
            self._add_chunk(parse_body(event.decode(errors="replace")))

    def _add_chunk(self, chunk: Any) -> None:
        self._note(chunk)
        for index, choice in _by_choice(chunk):
            if index not in self._choices:
                self._choices[index] = Assembler()
            self._choices[index].add(choice)

    def _note(self, data: Any) -> None:
        if isinstance(data, dict):
            self._has_json, self._error = True, data.get("error") or self._error


def parse_body(body: str | bytes | bytearray) -> Any:
    """Parsed as the SDKs parse it; None if it is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        pass_interrupt(error)
        return None


def _by_choice(data: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """A response or chunk with several choices, as several with one."""
    if not isinstance(data, dict):
        return
    name = "choices" if "choices" in data else "candidates"
    choices = data.get(name)
    if not choices or not isinstance(choices, list) or (len(choices) == 1 and not get(choices[0], "index")):
        yield 0, data
        return
    for place, choice in enumerate(choices[:_MAX_CHOICES]):
        if isinstance(choice, dict):
            index = choice.get("index")
            is_numbered = isinstance(index, int) and 0 <= index < _MAX_CHOICES
            yield choice["index"] if is_numbered else place, {**data, name: [{**choice, "index": 0}]}
