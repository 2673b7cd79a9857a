"""Copying an httpx or httpx2 response body as the application reads it, without reading ahead."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# Server-sent events wrap each token in some hundred bytes.
MAX_BODY_BYTES = 64 * 1024 * 1024

OnEnd = Callable[[bytes | None, bool], bool]
"""Takes the raw body (None if it is too large) and whether it is whole. Returns whether it has seen enough."""


class Tee:
    def __init__(self, stream: Any, on_end: OnEnd, on_error: Callable[[Exception], None]) -> None:
        self._stream = stream
        self._on_error = on_error
        self._on_end: OnEnd | None = on_end
        self._parts: list[bytes] = []
        self._size = 0

    def __iter__(self) -> Iterator[bytes]:
        with self._to_its_end():
            for part in self._stream:
                self._keep(part)
                yield part

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._to_its_end():
            async for part in self._stream:
                self._keep(part)
                yield part

    def close(self) -> None:
        self._stream.close()
        self.look()

    async def aclose(self) -> None:
        await self._stream.aclose()
        self.look()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def look(self, *, is_whole: bool = False) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end is None or on_end(b"".join(self._parts) if self._size <= MAX_BODY_BYTES else None, is_whole):
            self._parts = []
        else:
            self._on_end = on_end

    @contextmanager
    def _to_its_end(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.look()
            if self._on_end is not None:
                self._on_error(error)
            raise
        self.look(is_whole=True)

    def _keep(self, part: bytes) -> None:
        self._size += len(part)
        if self._size <= MAX_BODY_BYTES:
            self._parts.append(part)


def tee(library: Any, stream: Any, on_end: OnEnd, on_error: Callable[[Exception], None]) -> Tee:
    kinds = tuple(kind for kind in (library.SyncByteStream, library.AsyncByteStream) if isinstance(stream, kind))
    return _tee_type(kinds)(stream, on_end, on_error)


@cache
def _tee_type(kinds: tuple[type, ...]) -> type[Tee]:
    # Each library accepts only streams that derive from its own classes.
    return type("Tee", (Tee, *kinds), {})
