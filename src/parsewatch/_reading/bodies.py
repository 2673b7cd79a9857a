"""The replies in an HTTP response's body, one for each choice, found as the bytes arrive."""

import io
from typing import Any

from parsewatch._reading.paths import get
from parsewatch._reading.providers import BODIES
from parsewatch._reading.reader import MAX_BYTES
from parsewatch._reading.reply import Reply, replies_in
from parsewatch._reading.streams import Assembler
from parsewatch._reading.syntax import parse_body

# JSON's escapes make a body several times as long as the text in it.
MAX_BODY_BYTES = 4 * MAX_BYTES


class Body:
    """JSON, server-sent events or JSON Lines. Of a stream it keeps only the answer and the unfinished line."""

    def __init__(self, *, is_stream: bool) -> None:
        self.is_stream = is_stream
        self.is_oversized = False
        self._unread = bytearray()
        self._chunks = Assembler()
        self._whole: list[Reply] = []
        self._has_end_mark = False
        self._has_json = False
        self._error: Any = None

    @property
    def has_completion(self) -> bool:
        return bool(self._whole) or self._chunks.saw_answer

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
        return len(self._whole), self._chunks.progress

    @property
    def is_finished(self) -> bool:
        """Whether a stream has said that it is over."""
        return (self._chunks.has_stop and self._chunks.is_finished) or (self._has_end_mark and self._chunks.saw_answer)

    def add(self, part: bytes | str | dict[str, Any]) -> None:
        """A library may have decoded it, or even parsed it."""
        if isinstance(part, dict):
            self._add_data(part)
        else:
            part = part.encode(errors="replace") if isinstance(part, str) else part
            if self.is_stream and b"\n" in part:
                *lines, part = (bytes(self._unread) + part if self._unread else part).split(b"\n")
                self._unread.clear()
                for line in filter(None, lines):
                    self._add_line(line)
            self._unread += part
        self.is_oversized = len(self._unread) > MAX_BODY_BYTES or self._chunks.is_oversized

    def end(self) -> None:
        rest, self._unread = bytes(self._unread), bytearray()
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
        return self._whole or self._chunks.replies()

    def _add_data(self, data: Any) -> None:
        if self.is_stream:
            self._add_chunk(data)
        elif isinstance(data, dict):
            self._note(data)
            self._whole = replies_in(data, BODIES)

    def _add_line(self, line: bytes) -> None:
        event = line.removeprefix(b"data:").strip()
        if event == b"[DONE]":
            self._has_end_mark = True
        elif event.startswith(b"{"):
            self._add_chunk(parse_body(event) or parse_body(event.decode(errors="replace")))

    def _add_chunk(self, chunk: Any) -> None:
        if isinstance(chunk, dict):
            if not self._has_json or "error" in chunk:
                self._note(chunk)
            self._chunks.add(chunk)

    def _note(self, data: dict[str, Any]) -> None:
        self._has_json, self._error = True, data.get("error") or self._error
