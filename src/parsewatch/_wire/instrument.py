"""`instrument`: seeing every model request of one client."""

import sys
from functools import partial
from typing import Any, TypeVar

from parsewatch._wire import httpx

Client = TypeVar("Client")


def instrument(client: Client) -> Client:
    """Watch the model requests of an SDK's client, or of an httpx or httpx2 client, and return it.

    Each request is judged against the shape of the watch around it, or else the one that it declares itself.
    Bodies are seen as the application reads them, never read ahead.
    """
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
    if getattr(own, "func", None) is not send:
        # Looked up at each request, so that a tracer or a mock that patches the class later still sees it.
        http.send = partial(send, own or (lambda *args, **kwargs: type(http).send(http, *args, **kwargs)))
