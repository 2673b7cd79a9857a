"""requests: `Session.send`."""

from collections.abc import Callable
from typing import Any

from parsewatch._runtime import runtime
from parsewatch._wire.exchange import Exchange
from parsewatch._wire.tee import Tee, tee_methods


def send(original: Callable[..., Any], session: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
    with Exchange(request, lambda: (request.method, request.url, request.body)) as exchange:
        response = original(session, request, *args, **kwargs)
        with runtime.guard("cannot watch a response"):
            if exchange.respond(response.status_code, response.headers.get("content-type", "")):
                if kwargs.get("stream", session.stream):
                    tee_methods(response, ["iter_content"], Tee, exchange)
                    exchange.listen(response, lambda alive: bool(alive.raw.closed))
                else:
                    exchange.take_whole(response.content)
        return response
