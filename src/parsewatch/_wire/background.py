"""The requests whose answers a provider makes in the background, by the id that the application polls."""

from typing import TYPE_CHECKING

from _parsewatch_boot.routes import POLL_PATH

if TYPE_CHECKING:
    from parsewatch._wire.exchange import Exchange

_MOST_PENDING = 1000

_pending: dict[object, "Exchange"] = {}


def remember(name: object, exchange: "Exchange") -> None:
    _pending[name] = exchange
    for oldest in list(_pending)[:-_MOST_PENDING]:
        forget(oldest)


def forget(name: object) -> None:
    _pending.pop(name, None)


def polled_at(path: str) -> "Exchange | None":
    poll = POLL_PATH.search(path) if _pending else None
    return _pending.get(poll["id"]) if poll else None
