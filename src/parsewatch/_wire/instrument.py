"""`instrument`: seeing every model request of one client, or of the whole process."""

import sys
from functools import partial
from typing import Any, TypeVar, overload

from _parsewatch_boot import seams
from parsewatch._wire.seams import httpx

Client = TypeVar("Client")

_EVERY_CLIENT: Any = object()


@overload
def instrument() -> None: ...
@overload
def instrument(client: Client) -> Client: ...
def instrument(client: Any = _EVERY_CLIENT) -> Any:
    """Watch the model requests of an SDK's client, or of an httpx or httpx2 client, and return it.

    With no argument, watch every model request of this process, and what its parsers make of the answers.

    Each request is judged against the shape of the watch around it, or else the one that it declares itself.
    Bodies are seen as the application reads them, never read ahead.
    """
    if client is _EVERY_CLIENT:
        return seams.install()
    # openai's, Anthropic's and other SDKs have no public way to their HTTP client.
    for http in (client, getattr(client, "_client", None)):
        if library := _library_of(http):
            _wrap(http, httpx.send_async if isinstance(http, library.AsyncClient) else httpx.send)
            return client
    raise TypeError(
        "instrument() takes an openai or anthropic client, or an httpx or httpx2 one; for a framework, "
        "pass it http_client=pw.instrument(openai.DefaultHttpxClient())"
    )


def _library_of(value: object) -> Any:
    libraries = filter(None, map(sys.modules.get, ("httpx", "httpx2")))
    return next((each for each in libraries if isinstance(value, (each.Client, each.AsyncClient))), None)


def _wrap(http: Any, send: Any) -> None:
    own = vars(http).get("send")
    if getattr(own, "func", None) is send:
        return

    def original(client: Any, *args: Any, **kwargs: Any) -> Any:
        # Looked up at each request, so that a tracer or a mock that patches the class later still sees it.
        return own(*args, **kwargs) if own else type(client).send(client, *args, **kwargs)

    http.send = partial(send, original, http)
