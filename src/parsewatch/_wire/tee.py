"""Seeing a response's body as the application reads it, without reading ahead.

These are classes, so that the library's own generator is closed and collected just as it is without us.
"""

from collections.abc import AsyncGenerator, Generator
from typing import Any

from parsewatch._wire.exchange import Exchange


class Tee(Generator[bytes, None, None]):
    def __init__(self, parts: Any, exchange: Exchange) -> None:
        self._parts, self._exchange = parts, exchange

    def send(self, value: None) -> bytes:
        self._exchange.pull()
        try:
            part: bytes = next(self._parts)
        except BaseException as error:
            _end(self._exchange, error)
            raise
        self._exchange.feed(part)
        return part

    def throw(self, *error: Any) -> Any:
        return self._parts.throw(*error)


class AsyncTee(AsyncGenerator[bytes, None]):
    def __init__(self, parts: Any, exchange: Exchange) -> None:
        self._parts, self._exchange = parts, exchange

    async def asend(self, value: None) -> bytes:
        self._exchange.pull()
        try:
            part: bytes = await anext(self._parts)
        except BaseException as error:
            _end(self._exchange, error)
            raise
        self._exchange.feed(part)
        return part

    async def athrow(self, *error: Any) -> Any:
        return await self._parts.athrow(*error)

    async def aclose(self) -> None:
        await self._parts.aclose()


def _end(exchange: Exchange, error: BaseException) -> None:
    if isinstance(error, StopIteration | StopAsyncIteration):
        exchange.finish()
    else:
        exchange.fail(error)
