"""Putting a streamed answer back together."""

import codecs
import copy
from typing import Any

from parsewatch._forking import cached_property
from parsewatch._reading.partial_arguments import add_piece
from parsewatch._reading.paths import find, get, select
from parsewatch._reading.providers import CHUNKS, LAST_EVENT, WRAPPED_CHUNK, Format, by_choice, format_of
from parsewatch._reading.reader import MAX_BYTES
from parsewatch._reading.reply import Reply, arguments_of, as_one, extract, from_response, tool_of
from parsewatch._reading.stops import UNRECOGNISED, VERDICTS
from parsewatch._reading.syntax import parse_body

_MAX_TOOL_CALLS = 1000


class Assembler:
    """Takes a provider's chunks, or plain text or bytes, and keeps only what the reader needs."""

    def __init__(self) -> None:
        self._choices = {0: _Choice()}
        self.is_oversized = self.has_stop = False
        """Some choice is finished, without which it is idle to ask whether all are."""

    @property
    def saw_answer(self) -> bool:
        return any(each.saw_answer for each in self._choices.values())

    @property
    def is_finished(self) -> bool:
        """Whether the provider has given each choice its stop reason."""
        finished = [each.is_finished for each in self._choices.values() if each.saw_answer]
        return bool(finished) and all(finished)

    @property
    def progress(self) -> object:
        """It changes whenever the replies do."""
        return [each.progress for each in self._choices.values()]

    def add(self, chunk: Any) -> None:
        first = self._choices[0]
        if first.add_if_usual(chunk):
            self.is_oversized = first.size > MAX_BYTES
            return
        for index, part in by_choice(chunk):
            choice = self._choices.get(index) or self._choices.setdefault(index, _Choice())
            is_known = choice.add(part)
            self.has_stop = self.has_stop or choice.is_finished
            self.is_oversized = sum(each.size for each in self._choices.values()) > MAX_BYTES
            if not is_known and (inner := select(part, WRAPPED_CHUNK)):
                self.add(parse_body(inner[0]) if isinstance(inner[0], bytes) else inner[0])

    def replies(self) -> list[Reply]:
        """Empty until a provider's chunk has come."""
        return [each.reply() for _, each in sorted(self._choices.items()) if each.saw_answer]

    def reply(self) -> Reply:
        return as_one(self.replies() or [self._choices[0].reply()])


class _Choice:
    def __init__(self) -> None:
        self.saw_answer = self.is_finished = False
        self._usual: tuple[Format, tuple[str, ...]] | None = None
        """The stream's format; and where its text is, its tool calls, and anything else that matters."""
        self._text: list[str] = []
        self._arguments: dict[Any, list[Any]] = {}
        self._tools: dict[Any, str | None] = {}
        self._ignored: set[Any] = set()
        self._has_other_output = False
        self._formats: tuple[Format, ...] = CHUNKS
        self.size = 0
        self._stop: str | None = None
        self._model: str | None = None
        self._id: str | None = None
        self._whole: Reply | None = None

    @cached_property
    def _decoder(self) -> codecs.IncrementalDecoder:
        return codecs.getincrementaldecoder("utf-8")("surrogateescape")

    @property
    def progress(self) -> object:
        return self.size, self._stop, len(self._arguments), id(self._whole)

    def add_if_usual(self, chunk: Any) -> bool:
        """Nearly every chunk holds one piece of text, of a tool call or of reasoning, and nothing else."""
        if self._usual is None:
            return False
        where, paths = self._usual
        if len(found := find(chunk, paths)) != 1:
            return not found and format_of(chunk, self._formats) is where
        _, group, piece = found[0]
        if group == 0 and type(piece) is str:
            self._keep(self._text, piece)
        elif group == 1:
            self._add_calls([piece], chunk, where)
        else:
            return False
        return True

    def add(self, chunk: Any) -> bool:
        """Returns whether it is in a form that we know."""
        if isinstance(chunk, str | bytes):
            self._keep(self._text, chunk if isinstance(chunk, str) else self._decoder.decode(chunk))
        elif where := format_of(chunk, self._formats):
            if not self.saw_answer:
                self.saw_answer, self._formats = True, (where, *CHUNKS)
            self._add_delta(chunk, where)
            # The first chunk may name no model, as Azure's does not.
            unusual = where.unusual + f" {where.model}" * (self._model is None)
            self._usual = None if self._ignored else (where, (where.text, where.calls, unusual))
        elif last := select(chunk, LAST_EVENT):
            self.saw_answer = True
            self._whole = from_response(last[0])
        else:
            return False
        self.is_finished = self._stop not in (None, UNRECOGNISED) or self._whole is not None
        return True

    def _add_delta(self, chunk: Any, where: Format) -> None:
        delta = extract(chunk, where)
        self._model, self._id = delta.model or self._model, delta.id or self._id
        if delta.stop and (self._stop == UNRECOGNISED or not VERDICTS.get(self._stop or "")):
            self._stop = delta.stop
        self._has_other_output |= delta.has_other_output
        if where.not_an_answer and select(chunk, where.not_an_answer):
            self._ignored.update(select(chunk, where.tool_index))
        if not self._ignored or self._ignored.isdisjoint(select(chunk, where.tool_index)):
            self._keep(self._text, delta.text)
            if delta.arguments:
                self._add_calls(select(chunk, where.calls), chunk, where)

    def _add_calls(self, calls: list[Any], chunk: Any, where: Format) -> None:
        if len(self._arguments) > _MAX_TOOL_CALLS:
            return
        indexes = select(chunk, where.tool_index)
        for place, call in enumerate(calls):
            if where.has_paths:
                self._add_values(call)
            else:
                self._add_fragment(call, indexes[min(place, len(indexes) - 1)] if indexes else None)

    def _add_values(self, call: Any) -> None:
        if (tool := get(call, "name")) or not self._arguments:
            index = len(self._arguments)
            self._tools[index], self._arguments[index] = tool, [copy.deepcopy(get(call, "args") or {})]
        for piece in select(call, "partial_args.*") if self.size <= MAX_BYTES else ():
            self.size += len(str(select(piece, "json_path string_value")))
            add_piece(self._arguments[len(self._arguments) - 1][0], piece)

    def _add_fragment(self, call: Any, number: object) -> None:
        tool, fragment, index = tool_of(call), arguments_of(call), number or 0
        if number is not None and fragment == {}:  # Anthropic opens a call with this, and its text follows.
            fragment = ""
        if isinstance(fragment, str):
            # Some servers give each whole call the same index.
            if tool and fragment.startswith("{") and "".join(self._arguments.get(index, [])[-1:]).endswith("}"):
                ended = object()
                self._arguments[ended], self._tools[ended] = self._arguments.pop(index), self._tools.pop(index)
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
