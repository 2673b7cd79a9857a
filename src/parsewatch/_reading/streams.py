"""Putting a streamed answer back together."""

import codecs
from typing import Any

from parsewatch._reading.paths import select
from parsewatch._reading.providers import CHUNKS, LAST_EVENT, WRAPPED_CHUNK, Format, format_of
from parsewatch._reading.reader import MAX_BYTES
from parsewatch._reading.reply import Reply, extract, from_response
from parsewatch._reading.stops import VERDICTS

_MAX_TOOL_CALLS = 1000


class Assembler:
    """Takes a provider's chunks, or plain text or bytes, and keeps only what the reader needs."""

    def __init__(self) -> None:
        self.saw_answer = False
        self._text: list[str] = []
        self._arguments: dict[Any, list[Any]] = {}
        self._tools: dict[Any, str | None] = {}
        self._ignored_tools: set[Any] = set()
        self._has_other_output = False
        self._formats: tuple[Format, ...] = CHUNKS
        self.size = 0
        self._stop: str | None = None
        self._model: str | None = None
        self._id: object = None
        self._whole: Reply | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    @property
    def is_finished(self) -> bool:
        """Whether the provider has given its stop reason."""
        return self._stop in VERDICTS or self._whole is not None

    @property
    def progress(self) -> object:
        """It changes whenever `reply` would."""
        return self.size, self._stop, len(self._arguments), id(self._whole)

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
        self._model, self._id = delta.model or self._model, delta.id or self._id
        if delta.stop and not VERDICTS.get(self._stop or ""):
            self._stop = delta.stop
        self._has_other_output |= delta.has_other_output
        self._keep(self._text, delta.text)
        if not (delta.arguments or where.not_an_answer):
            return
        indexes = select(chunk, where.tool_index)
        if select(chunk, where.not_an_answer):
            self._ignored_tools.update(indexes)
        for place, (tool, fragment) in enumerate(zip(delta.tools, delta.arguments, strict=True)):
            index = indexes[min(place, len(indexes) - 1)] if indexes else 0
            if index in self._ignored_tools or len(self._arguments) > _MAX_TOOL_CALLS:
                continue
            if indexes and fragment == {}:  # Anthropic opens a call with this, and its text follows.
                fragment = ""
            if isinstance(fragment, str):
                self._keep(self._arguments.setdefault(index, []), fragment)
            else:
                self._arguments[index := object()] = [fragment]
            self._tools[index] = self._tools.get(index) or tool

    def _keep(self, parts: list[str], part: str) -> None:
        # One part past the limit is enough for the reader to call the answer oversized.
        if part and self.size <= MAX_BYTES:
            self.size += len(part)
            parts.append(part)

    def reply(self) -> Reply:
        if self._whole:
            return self._whole
        reply = Reply("".join(self._text))
        reply.arguments = tuple(parts[0] if len(parts) == 1 else "".join(parts) for parts in self._arguments.values())
        reply.tools, reply.has_other_output = tuple(self._tools.values()), self._has_other_output
        reply.stop, reply.model, reply.id = self._stop, self._model, self._id
        reply.was_streamed, reply.may_be_cut = True, self.saw_answer and self._stop is None
        return reply
