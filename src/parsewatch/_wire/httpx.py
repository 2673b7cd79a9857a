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
    if (exchange := _begin(request)) is None:
        return inner(request, *args, **kwargs)
    try:
        response = inner(request, *args, **kwargs)
        _follow(exchange, response, "iter", Tee)
    except BaseException as error:
        exchange.fail(error)
        raise
    return response


async def send_async(inner: Callable[..., Awaitable[Any]], request: Any, *args: Any, **kwargs: Any) -> Any:
    if (exchange := _begin(request)) is None:
        return await inner(request, *args, **kwargs)
    try:
        response = await inner(request, *args, **kwargs)
        _follow(exchange, response, "aiter", AsyncTee)
    except BaseException as error:
        exchange.fail(error)
        raise
    return response


def _begin(request: Any) -> Exchange | None:
    with runtime.guard("cannot count a request"):
        return Exchange(request, request.method, request.url.path, _content(request) or b"")
    return None


def _content(message: Any) -> bytes | None:
    """None for a stream, which is the application's to consume."""
    try:
        return bytes(message.content)
    except RuntimeError as not_read:
        pass_interrupt(not_read)
        return None


def _follow(exchange: Exchange, response: Any, prefix: str, tee: type[Tee | AsyncTee]) -> None:
    with runtime.guard("cannot watch a response"):
        if not exchange.respond(response.status_code, response.headers.get("content-type", "").lower()):
            return
        if (content := _content(response)) is not None:
            exchange.feed(content)
            exchange.finish()
            return
        names = [f"{prefix}_bytes"] + [f"{prefix}_raw"] * ("content-encoding" not in response.headers)

        def teed(iterate: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            # One may call the other; and a body is read once, after which the response must be picklable.
            for name in names:
                vars(response).pop(name, None)
            return tee(iterate(*args, **kwargs), exchange)

        for name in names:
            setattr(response, name, partial(teed, getattr(response, name)))
        alive = weakref.ref(response)
        exchange.listen(lambda: getattr(alive(), "is_closed", True))
