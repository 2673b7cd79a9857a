"""`read_stream`: a pass-through that reads the answer when its stop reason or its last chunk goes by."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar, cast

from parsewatch._calls.errors import Blame
from parsewatch._calls.handing import Handed
from parsewatch._calls.recall import Role
from parsewatch._calls.state import current_call
from parsewatch._calls.verbs import check_choices, inherited_shape
from parsewatch._events import Outcome
from parsewatch._reading.choice import Pick
from parsewatch._reading.exceptions import causes, classify
from parsewatch._reading.repairs import Repair
from parsewatch._reading.result import AnyReading, Reading
from parsewatch._reading.shapes import Shape, shape_of
from parsewatch._reading.streams import Assembler
from parsewatch._runtime import runtime

Chunk = TypeVar("Chunk")


class _Options(NamedTuple):
    shape: Shape | None
    model_name: str | None
    pick: Pick | None
    repair: Repair | None
    step: str | None


class ReadStream(Generic[Chunk]):
    """The stream's own chunks, for `for` or `async for`. From its stop reason on, `reading` is there."""

    def __init__(self, chunks: Iterable[Chunk] | AsyncIterable[Chunk], options: _Options) -> None:
        self._chunks, self._options = chunks, options
        self._call = current_call.get()
        if self._call is not None:
            self._call.explain()  # The stream may be consumed after its function has returned it.
        self._assembler = Assembler()
        self._source: Any = None
        self._handed: Handed | None = None
        self._reading: AnyReading | None = None
        self._progress_when_read: object = None

    @property
    def reading(self) -> AnyReading:
        """Until the answer has ended the outcome is `truncated`, and nothing has been counted."""
        return self._reading or Reading(Outcome.TRUNCATED)

    def __iter__(self) -> Iterator[Chunk]:
        return self

    def __aiter__(self) -> AsyncIterator[Chunk]:
        return self

    def __next__(self) -> Chunk:
        if self._source is None:
            self._source = iter(cast(Iterable[Chunk], self._chunks))
        try:
            chunk: Chunk = next(self._source)
        except Exception as error:
            self._end(error)
            raise
        return self._pass(chunk)

    async def __anext__(self) -> Chunk:
        if self._source is None:
            self._source = aiter(cast(AsyncIterable[Chunk], self._chunks))
        try:
            chunk: Chunk = await anext(self._source)
        except Exception as error:
            self._end(error)
            raise
        return self._pass(chunk)

    def _pass(self, chunk: Chunk) -> Chunk:
        try:
            self._assembler.add(chunk)
            # Before the chunk is passed on, since the loop may break at it.
            if self._assembler.has_stop and self._reading is None and self._assembler.is_finished:
                self._read()
        except Exception as error:
            runtime.problem("internal_error", "cannot read a chunk", error)
        return chunk

    def _end(self, error: Exception) -> None:
        with runtime.guard("cannot read a stream"):
            if isinstance(error, StopIteration | StopAsyncIteration):
                if self._progress_when_read != self._assembler.progress:
                    self._read()
            elif self._reading is None:
                self._reading = Reading(classify(causes(error)) or Outcome.OTHER_ERROR)
                self._progress_when_read = self._assembler.progress
                Blame(self._call or current_call.get(), error, self._options.step).swallow()

    def _read(self) -> None:
        shape, model_name, pick, repair, step = self._options
        call, reply = self._call or current_call.get(), self._assembler.reply()
        self._handed = self._handed.revised(reply) if self._handed else Handed(call, reply, Role.VERB, step)
        self._progress_when_read = self._assembler.progress
        self._reading = self._handed.read(shape or inherited_shape(call), model_name, pick, repair)


def read_stream(
    chunks: Iterable[Chunk] | AsyncIterable[Chunk],
    schema: Any = None,
    *,
    key: str | None = None,
    item: Any = None,
    model_name: str | None = None,
    pick: Pick | None = None,
    repair: Repair | None = None,
    step: str | None = None,
) -> ReadStream[Chunk]:
    """Pass on each chunk of a provider's stream, or of plain text, untouched; and read the answer as `read` does.

    A stream that the consumer leaves before its stop reason is not counted.
    """
    check_choices(pick, repair)
    return ReadStream(chunks, _Options(shape_of(schema, key, item), model_name, pick, repair, step))
