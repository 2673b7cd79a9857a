"""httpx and httpx2: a client's `send`, which unlike event hooks sees exceptions and cancellation."""

from collections.abc import Awaitable, Callable
from typing import Any

from parsewatch._interrupts import pass_interrupt
from parsewatch._runtime import runtime
from parsewatch._wire.exchange import Exchange
from parsewatch._wire.tee import AsyncTee, Tee, tee_methods


def send(original: Callable[..., Any], client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
    with _exchange(client, request) as exchange:
        return _followed(original(client, request, *args, **kwargs), exchange, "iter", Tee)


async def send_async(
    original: Callable[..., Awaitable[Any]], client: Any, request: Any, *args: Any, **kwargs: Any
) -> Any:
    with _exchange(client, request) as exchange:
        return _followed(await original(client, request, *args, **kwargs), exchange, "aiter", AsyncTee)


def _exchange(client: Any, request: Any) -> Exchange:
    is_by_hand = "send" in vars(client)
    return Exchange(request, lambda: (request.method, request.url.path, _content(request)), is_models_client=is_by_hand)


def _content(message: Any) -> bytes | None:
    """None for a stream, which is the application's to consume."""
    try:
        return bytes(message.content)
    except RuntimeError as not_read:
        pass_interrupt(not_read)
        return None


def _followed(response: Any, exchange: Exchange, prefix: str, tee: type[Tee | AsyncTee]) -> Any:
    with runtime.guard("cannot watch a response"):
        if not exchange.respond(response.status_code, response.headers.get("content-type", "")):
            return response
        if (content := _content(response)) is not None:
            exchange.take_whole(content)
            return response
        names = [f"{prefix}_bytes"] + [f"{prefix}_raw"] * ("content-encoding" not in response.headers)
        tee_methods(response, names, tee, exchange)
        exchange.listen(response, lambda alive: bool(alive.is_closed))
    return response
