"""Putting a streamed answer back together."""

import codecs
from typing import Any

from parsewatch._reading.paths import select
from parsewatch._reading.providers import CHUNKS, LAST_EVENT, WRAPPED_CHUNK, Format, format_of
from parsewatch._reading.reader import MAX_BYTES
from parsewatch._reading.reply import Reply, extract, from_response
from parsewatch._reading.stops import VERDICTS
from parsewatch._reading.syntax import parse


class Assembler:
    """Takes a provider's chunks, or plain text or bytes, and keeps only what the reader needs."""

    def __init__(self) -> None:
        self.saw_answer = False
        self._text: list[str] = []
        self._arguments: dict[Any, list[Any]] = {}
        self._ignored_tools: set[Any] = set()
        self._formats: tuple[Format, ...] = CHUNKS
        self._size = 0
        self._stop: str | None = None
        self._model: str | None = None
        self._whole: Reply | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def add(self, chunk: Any) -> None:
        if isinstance(chunk, str | bytes):
            self._keep(self._text, chunk if isinstance(chunk, str) else self._decoder.decode(chunk))
        elif where := format_of(chunk, self._formats):
            if not self.saw_answer:
                self.saw_answer, self._formats = True, (where, *CHUNKS)
            self._add_delta(chunk, where)
        elif last := select(chunk, LAST_EVENT):
            self.saw_answer = True
            self._whole = from_response(last[0])
        elif inner := select(chunk, WRAPPED_CHUNK):
            self.add(inner[0])

    def _add_delta(self, chunk: Any, where: Format) -> None:
        delta = extract(chunk, where)
        self._model = delta.model or self._model
        if delta.stop and not VERDICTS.get(self._stop or ""):
            self._stop = delta.stop
        self._keep(self._text, delta.text)
        if not (delta.arguments or where.not_an_answer):
            return
        indexes = select(chunk, where.tool_index)
        if select(chunk, where.not_an_answer):
            self._ignored_tools.update(indexes)
        for place, fragment in enumerate(delta.arguments):
            if not isinstance(fragment, str):
                self._arguments[object()] = [fragment]
            elif (index := indexes[min(place, len(indexes) - 1)] if indexes else 0) not in self._ignored_tools:
                self._keep(self._arguments.setdefault(index, []), fragment)

    def _keep(self, parts: list[str], part: str) -> None:
        # One part past the limit is enough for the reader to call the answer oversized.
        if part and self._size <= MAX_BYTES:
            self._size += len(part)
            parts.append(part)

    def reply(self) -> Reply:
        if self._whole:
            return self._whole
        reply = Reply("".join(self._text))
        reply.arguments = tuple(
            parts[0] if len(parts) == 1 else "".join(parts) for parts in self._arguments.values() if parts
        )
        reply.stop, reply.model = self._stop, self._model
        reply.may_be_cut = self.saw_answer and self._stop is None
        return reply


def from_http_body(body: bytes, is_stream: bool) -> Reply | None:
    """The reply in a JSON, server-sent-events or JSON Lines body; None if it holds no completion."""
    text = body.decode(errors="replace")
    if is_stream:
        chunks: Any = (_parse_event(line.removeprefix("data:")) for line in text.split("\n") if "{" in line[:8])
    elif not isinstance(chunks := _parse_event(text), list):  # Gemini streams one JSON array.
        return from_response(chunks)
    assembler = Assembler()
    for chunk in chunks:
        if isinstance(chunk, dict):
            assembler.add(chunk)
    return assembler.reply() if assembler.saw_answer else None


def _parse_event(source: str) -> Any:
    try:
        return parse(source)
    except ValueError:
        return None
