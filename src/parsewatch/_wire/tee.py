"""Seeing a response's body as the application reads it, without reading ahead.

These are classes, so that the library's own generator is closed and collected just as it is without us.
"""

from collections.abc import AsyncGenerator, Callable, Generator
from functools import partial
from typing import Any

from parsewatch._wire.exchange import Exchange


class Tee(Generator[Any, None, None]):
    def __init__(self, parts: Any, exchange: Exchange) -> None:
        self._parts, self._exchange = parts, exchange

    def send(self, value: None = None) -> Any:
        self._exchange.pull()
        try:
            part = next(self._parts)
        except BaseException as error:
            _end(self._exchange, error)
            raise
        self._exchange.feed(part)
        return part

    __next__ = send

    def throw(self, *error: Any) -> Any:
        return self._parts.throw(*error)


class AsyncTee(AsyncGenerator[bytes, None]):
    def __init__(self, parts: Any, exchange: Exchange) -> None:
        self._parts, self._exchange = parts, exchange

    async def asend(self, value: None = None) -> bytes:
        self._exchange.pull()
        try:
            part: bytes = await anext(self._parts)
        except BaseException as error:
            _end(self._exchange, error)
            raise
        self._exchange.feed(part)
        return part

    __anext__ = asend

    async def athrow(self, *error: Any) -> Any:
        return await self._parts.athrow(*error)

    async def aclose(self) -> None:
        await self._parts.aclose()


def tee_methods(response: Any, names: list[str], tee: type[Tee | AsyncTee], exchange: Exchange) -> None:
    for name in names:
        setattr(response, name, _Teeing(response, name, names, lambda parts: tee(parts, exchange)))


class _Teeing:
    """Stands in for one of a response's ways of reading its body, until any of them is used."""

    def __init__(self, response: Any, name: str, names: list[str], tee: Callable[[Any], Any]) -> None:
        self._response, self._name, self._names, self._tee = response, name, names, tee
        self._iterate = getattr(response, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        for name in self._names:  # One may call the other.
            vars(self._response).pop(name, None)
        return self._tee(self._iterate(*args, **kwargs))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (getattr(type(self._response), self._name), self._response)


def _end(exchange: Exchange, error: BaseException) -> None:
    if isinstance(error, StopIteration | StopAsyncIteration):
        exchange.finish()
    else:
        exchange.fail(error)
