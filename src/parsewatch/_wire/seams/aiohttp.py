"""aiohttp: `ClientSession._request`, which every way of asking goes through."""

from collections.abc import Awaitable, Callable
from typing import Any

from parsewatch._runtime import runtime
from parsewatch._wire.exchange import Exchange
from parsewatch._wire.proxy import Proxy

_READS = ("read", "readany", "readline", "readuntil", "readchunk", "readexactly")


async def send_async(
    original: Callable[..., Awaitable[Any]], session: Any, method: str, str_or_url: object, **kwargs: Any
) -> Any:
    with Exchange(None, lambda: (method, str_or_url, kwargs.get("json") or kwargs.get("data"))) as exchange:
        response = await original(session, method, str_or_url, **kwargs)
        with runtime.guard("cannot watch a response"):
            if exchange.respond(response.status, response.headers.get("content-type", "")):
                # The response counts as closed once the body has arrived, read or not. Releasing it fails its reader.
                exchange.listen(response, lambda alive: alive.content.exception() is not None)
                response.content = _Content(response.content, exchange)
        return response


class _Content(Proxy):
    def __init__(self, original: Any, exchange: Exchange) -> None:
        super().__init__(original)
        self._exchange = exchange

    def __getattr__(self, name: str) -> Any:
        if name in _READS:
            return lambda *args, **kwargs: self._seen(getattr(self._original, name)(*args, **kwargs))
        if name.startswith("iter_"):  # They read through whatever they are called on.
            return getattr(type(self._original), name).__get__(self)
        return super().__getattr__(name)

    def __aiter__(self) -> Any:
        return type(self._original).__aiter__(self)

    def read_nowait(self, *args: Any) -> Any:
        return self._passed(self._original.read_nowait(*args))

    async def _seen(self, reading: Awaitable[Any]) -> Any:
        self._exchange.pull()
        try:
            part = await reading
        except BaseException as error:
            self._exchange.fail(error)
            raise
        return self._passed(part)

    def _passed(self, part: Any) -> Any:
        self._exchange.feed(part[0] if isinstance(part, tuple) else part)
        if self._original.at_eof():
            self._exchange.finish()
        return part
