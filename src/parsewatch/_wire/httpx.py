"""The seam in httpx and httpx2: a client's `send`, which unlike event hooks sees exceptions and cancellation."""

import weakref
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from parsewatch._interrupts import pass_interrupt
from parsewatch._runtime import runtime
from parsewatch._wire.exchange import Exchange
from parsewatch._wire.tee import AsyncTee, Tee


def send(inner: Callable[..., Any], request: Any, *args: Any, **kwargs: Any) -> Any:
    with _exchanging(request) as exchange:
        return _followed(inner(request, *args, **kwargs), exchange, "iter", Tee)


async def send_async(inner: Callable[..., Awaitable[Any]], request: Any, *args: Any, **kwargs: Any) -> Any:
    with _exchanging(request) as exchange:
        return _followed(await inner(request, *args, **kwargs), exchange, "aiter", AsyncTee)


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


def _exchanging(request: Any) -> Exchange:
    return Exchange(request, lambda: (request.method, request.url.path, _content(request) or b""))


def _content(message: Any) -> bytes | None:
    """None for a stream, which is the application's to consume."""
    try:
        return bytes(message.content)
    except RuntimeError as not_read:
        pass_interrupt(not_read)
        return None


def _followed(response: Any, exchange: Exchange, prefix: str, tee: type[Tee | AsyncTee]) -> Any:
    with runtime.guard("cannot watch a response"):
        if not exchange.respond(response.status_code, response.headers.get("content-type", "").lower()):
            return response
        if (content := _content(response)) is not None:
            exchange.feed(content)
            exchange.finish()
            return response
        names = [f"{prefix}_bytes"] + [f"{prefix}_raw"] * ("content-encoding" not in response.headers)

        for name in names:
            setattr(response, name, _Teeing(response, name, names, lambda parts: tee(parts, exchange)))
        alive = weakref.ref(response)
        exchange.listen(lambda: getattr(alive(), "is_closed", True))
    return response
