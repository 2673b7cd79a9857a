"""DSPy's own transport, which speaks HTTP over raw sockets. Every name here is private to it."""

from collections.abc import Awaitable, Callable
from typing import Any

from parsewatch._runtime import runtime
from parsewatch._wire.exchange import Exchange
from parsewatch._wire.tee import AsyncTee, Tee


def send(original: Callable[..., Any], transport: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
    with _exchange(request) as exchange:
        return _followed(original(transport, request, *args, **kwargs), exchange, Tee)


async def send_async(
    original: Callable[..., Awaitable[Any]], transport: Any, request: Any, *args: Any, **kwargs: Any
) -> Any:
    with _exchange(request) as exchange:
        return _followed(await original(transport, request, *args, **kwargs), exchange, AsyncTee)


def _exchange(request: Any) -> Exchange:
    return Exchange(None, lambda: (request.method, request.url, request.body))


def _followed(response: Any, exchange: Exchange, tee: type[Tee | AsyncTee]) -> Any:
    with runtime.guard("cannot watch a response"):
        if exchange.respond(response.status, response.header("content-type") or ""):
            exchange.listen(response, lambda alive: bool(alive._released))
            response._chunks = tee(response._chunks, exchange)
    return response
