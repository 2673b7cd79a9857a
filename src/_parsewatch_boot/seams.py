"""Where each library is patched, as it is imported."""

from __future__ import annotations

import os

from _parsewatch_boot import parsers, stacks
from _parsewatch_boot.forks import hold_forks_during_imports
from _parsewatch_boot.importing import ImportWatcher
from _parsewatch_boot.loading import MISMATCH, load, report_moved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    Function = Callable[..., Any]
    Wrap = Callable[[Function], Function]

STARTUP_DIRECTORY = os.path.join(os.path.dirname(os.path.abspath(__file__)), "path")


def _requests(library: str, handler: str, target_of: Function) -> Wrap:
    """A method that sends requests. `target_of` takes its arguments, and gives the HTTP method and the URL."""

    def wrap(original: Function) -> Function:
        from inspect import iscoroutinefunction

        from _parsewatch_boot.routes import POLL_PATH, may_ask_a_model, path_of

        hold_forks_during_imports()

        def send(*args: Any, **kwargs: Any) -> Any:
            try:
                method, url = target_of(*args, **kwargs)
                is_poll = method.upper() == "GET" and parsers.listeners and POLL_PATH.search(path_of(url))
                is_wanted = bool(is_poll) or (method.upper() == "POST" and may_ask_a_model(path_of(url)))
            except MISMATCH as error:
                is_wanted = False
                report_moved(library, error)
            watch = is_wanted and load("automatic", "handler")
            return watch(library, handler)(original, *args, **kwargs) if watch else original(*args, **kwargs)

        async def send_async(*args: Any, **kwargs: Any) -> Any:
            return await send(*args, **kwargs)

        return send_async if handler.endswith("async") and iscoroutinefunction(original) else send

    return wrap


def _of_request(_client: Any, request: Any, *_: Any, **__: Any) -> tuple[str, object]:
    return request.method or "", request.url


def _of_arguments(_session: Any, method: str, str_or_url: object, **_: Any) -> tuple[str, object]:
    return method, str_or_url


def _of_operation(_client: Any, operation_name: str, *_: Any, **__: Any) -> tuple[str, object]:
    from _parsewatch_boot.routes import BEDROCK_PATHS

    return "POST", BEDROCK_PATHS.get(operation_name, "")


def _starting_first(execl: Function) -> Function:
    """`opentelemetry-instrument` puts its sitecustomize first, and does not hand over to the next as ours does."""

    def start(*args: Any) -> Any:
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        os.environ["PYTHONPATH"] = os.pathsep.join(sorted(entries, key=lambda entry: entry != STARTUP_DIRECTORY))
        return execl(*args)

    return start


_DSPY = "dspy._vendor.lm15.transports"
SEAMS: tuple[tuple[str, str, Wrap], ...] = (
    ("httpx", "Client.send", _requests("httpx", "send", _of_request)),
    ("httpx", "AsyncClient.send", _requests("httpx", "send_async", _of_request)),
    ("httpx2", "Client.send", _requests("httpx", "send", _of_request)),
    ("httpx2", "AsyncClient.send", _requests("httpx", "send_async", _of_request)),
    ("requests", "Session.send", _requests("requests", "send", _of_request)),
    ("aiohttp", "ClientSession._request", _requests("aiohttp", "send_async", _of_arguments)),
    ("botocore.client", "BaseClient._make_api_call", _requests("botocore", "send", _of_operation)),
    (_DSPY, "StdlibTransport.stream", _requests("dspy", "send", _of_request)),
    (_DSPY, "StdlibAsyncTransport._do_stream", _requests("dspy", "send_async", _of_request)),
    ("json_repair.json_repair", "repair_json", parsers.tapping_repair),
    ("json_repair", "repair_json", parsers.tapping_repair),
    ("yaml", "load", parsers.tapping_repair),
    ("ast", "literal_eval", parsers.tapping_repair),
    ("jsonschema", "validate", parsers.tapping_jsonschema),
    ("pydantic.plugin._schema_validator", "PluggableSchemaValidator.__reduce_ex__", parsers.pickling_as_schema),
    ("asyncio.base_events", "BaseEventLoop.create_task", stacks.carrying_to_task),
    ("uvloop", "Loop.create_task", stacks.carrying_to_task),
    ("concurrent.futures.thread", "ThreadPoolExecutor.submit", stacks.carrying_to_thread),
    ("opentelemetry.instrumentation.auto_instrumentation", "execl", _starting_first),
)

_watchers: list[ImportWatcher] = []


def install() -> None:
    if not _watchers:
        _watchers.append(ImportWatcher({module for module, _, _ in SEAMS}, _patch))
        _watchers[0].start()


def _patch(name: str, module: ModuleType) -> None:
    from functools import reduce, wraps

    for attribute, wrap in [(attribute, wrap) for each, attribute, wrap in SEAMS if each == name]:
        *owners, last = attribute.split(".")
        try:
            owner = reduce(getattr, owners, module)
            original = getattr(owner, last)
            setattr(owner, last, wraps(original)(wrap(original)))
        except MISMATCH as error:
            report_moved(f"{name}.{attribute}", error)
