"""botocore, for Bedrock: `_make_api_call`, which has parsed data on both sides and botocore's retries beneath it."""

from collections.abc import Callable, Iterator
from typing import Any

from _parsewatch_boot.routes import BEDROCK_PATHS
from parsewatch._reading.syntax import parse_body
from parsewatch._runtime import runtime
from parsewatch._wire.exchange import Exchange
from parsewatch._wire.proxy import Proxy
from parsewatch._wire.tee import Tee


def send(
    original: Callable[..., Any], client: Any, operation_name: str, api_params: Any, *args: Any, **kwargs: Any
) -> Any:
    with Exchange(None, lambda: ("POST", BEDROCK_PATHS[operation_name], _asked(api_params))) as exchange:
        response = original(client, operation_name, api_params, *args, **kwargs)
        with runtime.guard("cannot watch a response"):
            _follow(response, exchange, is_stream="Stream" in operation_name, model=api_params.get("modelId"))
        return response


def _asked(params: dict[str, Any]) -> dict[str, Any]:
    body = params.get("body")
    asked = parse_body(body) if isinstance(body, str | bytes | bytearray) else params
    return {"model": params.get("modelId"), **asked} if isinstance(asked, dict) else {}


def _follow(response: dict[str, Any], exchange: Exchange, *, is_stream: bool, model: object) -> None:
    if not exchange.respond(200, "event-stream" if is_stream else "json", model=model):
        return
    name = "stream" if "stream" in response else "body"
    if name not in response:
        exchange.take_whole(response)
    else:
        response[name] = body = (_Stream if is_stream else _Body)(response[name], exchange)
        exchange.listen(body, lambda alive: bool(alive.is_closed))


class _Stream(Proxy):
    """A stream of events, or urllib3's response."""

    is_closed = False

    def __init__(self, original: Any, exchange: Exchange) -> None:
        super().__init__(original)
        self._exchange = exchange

    def __iter__(self) -> Iterator[Any]:
        return Tee(iter(self._original), self._exchange)

    def read(self, amt: int | None = None, **options: Any) -> bytes:
        self._exchange.pull()
        try:
            part: bytes = self._original.read(amt, **options)
        except BaseException as error:
            self._exchange.fail(error)
            raise
        self._exchange.feed(part)
        if amt is None or (amt and not part):
            self._exchange.finish()
        return part

    def close(self) -> None:
        self.is_closed = True
        self._original.close()


class _Body(_Stream):
    """A StreamingBody. Its iterators read through whatever they are called on."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("iter_"):
            return getattr(type(self._original), name).__get__(self)
        return super().__getattr__(name)

    def __iter__(self) -> Any:
        return self.iter_chunks()

    def __next__(self) -> Any:
        return type(self._original).__next__(self)

    def __enter__(self) -> Any:
        return _Stream(self._original.__enter__(), self._exchange)

    def __exit__(self, *error: Any) -> Any:
        return self._original.__exit__(*error)
