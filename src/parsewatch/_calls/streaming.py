"""`read_stream`: a pass-through that reads the answer when the last chunk has gone by."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar, cast

from parsewatch._calls.errors import count_swallowed
from parsewatch._calls.state import CallState, current_call, step_name
from parsewatch._calls.verbs import check_choices, read_and_count
from parsewatch._events import Outcome
from parsewatch._reading.choice import Pick, Repair
from parsewatch._reading.exceptions import classify
from parsewatch._reading.reading import AnyReading, Reading
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import shape_of
from parsewatch._reading.streams import Assembler
from parsewatch._runtime import runtime

Chunk = TypeVar("Chunk")


class ReadStream(Generic[Chunk]):
    """The stream's own chunks, for `for` or `async for`. When they run out, `reading` is there."""

    def __init__(
        self,
        chunks: Iterable[Chunk] | AsyncIterable[Chunk],
        read: Callable[[CallState | None, Reply], AnyReading],
        step: str | None,
    ) -> None:
        self._chunks, self._read, self._step = chunks, read, step
        self._call = current_call.get()
        if self._call is not None:
            self._call.is_explained = True  # The stream may be consumed after its function has returned it.
        self._assembler = Assembler()
        self._source: Any = None
        self._reading: AnyReading | None = None

    @property
    def reading(self) -> AnyReading:
        """Until the stream has ended the outcome is `truncated`, and nothing has been counted."""
        return self._reading or Reading(Outcome.TRUNCATED)

    def __iter__(self) -> Iterator[Chunk]:
        return self

    def __aiter__(self) -> AsyncIterator[Chunk]:
        return self

    def __next__(self) -> Chunk:
        if self._source is None:
            self._source = iter(cast(Iterable[Chunk], self._chunks))
        try:
            return self._pass(next(self._source))
        except Exception as error:
            self._end(error)
            raise

    async def __anext__(self) -> Chunk:
        if self._source is None:
            self._source = aiter(cast(AsyncIterable[Chunk], self._chunks))
        try:
            return self._pass(await anext(self._source))
        except Exception as error:
            self._end(error)
            raise

    def _pass(self, chunk: Chunk) -> Chunk:
        try:
            self._assembler.add(chunk)
        except Exception as error:
            runtime.problem("internal_error", "cannot read a chunk", error)
        return chunk

    def _end(self, error: Exception) -> None:
        if self._reading is not None:
            return
        call = self._call or current_call.get()
        with runtime.guard("cannot read a stream"):
            if isinstance(error, StopIteration | StopAsyncIteration):
                self._reading = self._read(call, self._assembler.reply())
                return
            self._reading = Reading(classify(error) or Outcome.OTHER_ERROR)
            count_swallowed(call, step_name(call, self._step), error)
            if call is not None:
                call.remember(error, escaped=True)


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
    """Pass on each chunk of a provider's stream, or of plain text, untouched; then read the answer as `read` does.

    A stream that the consumer leaves early is not counted.
    """
    shape = shape_of(schema, key, item)
    check_choices(pick, repair)
    return ReadStream(
        chunks, lambda call, reply: read_and_count(call, reply, shape, model_name, pick, repair, step), step
    )
