"""Where in the application a request comes from, also across the tasks and threads that frameworks start."""

from __future__ import annotations

import os
import sys
from _contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    Function = Callable[..., Any]
    Place = tuple[str, CodeType, bool]
    """A module's name, a function's code, and whether it is the application's own and not an installed package's."""
    Handler = tuple[tuple[int, int], int]

# These send or parse on behalf of others, so their frames name no step.
_GO_BETWEENS = """
    pydantic pydantic_core simplejson json_repair jsonschema yaml httpx httpx2 httpcore anyio requests urllib3 aiohttp
    botocore aiobotocore boto3 tenacity stamina backoff wrapt joblib gevent openai anthropic google groq mistralai
    cohere ollama litellm huggingface_hub instructor pydantic_ai pydantic_graph langchain langgraph agents dspy
    llama_index workflows opentelemetry openinference sentry_sdk langsmith"""
# Every request of a package goes through its own model client.
_CLIENT_MODULES = {"llm", "llms", "llm_client", "models", "providers"}
_OURS = ("parsewatch", "_parsewatch_boot")
# Beyond these is only whoever runs the loop or started the process.
_LAST_MODULES = ("asyncio.events", "multiprocessing.process", "billiard.process")
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_MOST_MODULES = 10_000
_IS_NESTED = 0x10  # inspect.CO_NESTED

_modules: dict[object, tuple[str, bool] | None] = {}


class Origin:
    __slots__ = ("call", "handler", "places")

    def __init__(self, places: list[Place], call: Any, handler: Handler | None) -> None:
        self.places = places
        """Innermost first: two functions, and then the application's own if neither is."""
        self.call = call
        """The watched call that was current, which a thread does not inherit."""
        self.handler = handler
        """The `except` block that was running."""


_of_task: ContextVar[Origin | None] = ContextVar("parsewatch.origin", default=None)


def origin(*, with_places: bool = True) -> Origin:
    places: list[Place] = []
    frame: FrameType | None = sys._getframe()
    task, carried, carrier = current_task(), None, _run_carried.__code__
    top = getattr(task.get_coro(), "cr_frame", None) if task else None
    while frame is not None:
        if frame.f_code is carrier:
            carried = frame.f_locals["carried"]
            break
        name = frame.f_globals.get("__name__")
        if with_places and (module := _modules[name] if name in _modules else describe(frame)):
            _add(places, (module[0], frame.f_code, module[1]))
        if frame is top or name in _LAST_MODULES:
            carried = _of_task.get() if top is not None or frame.f_code.co_name == "_run" else None
            break
        frame = frame.f_back
    state = sys.modules.get("parsewatch._calls.state")
    call, handler = getattr(state, "current_call", _NO_CALL).get(), handler_of(sys.exc_info()[1])
    for place in carried.places if carried else ():
        _add(places, place)
    return Origin(places, call or (carried and carried.call), handler or (carried.handler if carried else None))


def describe(frame: FrameType) -> tuple[str, bool] | None:
    """Its module's name and whether that is the application's own; None for Python's and for a go-between's."""
    namespace = frame.f_globals
    key = namespace.get("__name__")
    if key not in _modules:
        if len(_modules) >= _MOST_MODULES:
            _modules.clear()
        _modules[key] = _described(namespace)
    return _modules.get(key)


def module_name(namespace: dict[str, Any]) -> str:
    """A script goes by its file's name, which is the same in a pool's workers and differs between programs."""
    name = str(namespace.get("__name__"))
    if name not in ("__main__", "__mp_main__"):
        return name
    if spec_name := getattr(namespace.get("__spec__"), "name", None):
        return str(spec_name).removesuffix(".__main__")
    path = str(namespace.get("__file__", ""))
    return os.path.basename(path).removesuffix(".py") if path.endswith(".py") else "__main__"


def handler_of(error: BaseException | None) -> Handler | None:
    """The frame that caught an exception, and where in that frame it came from."""
    traceback = None if error is None else error.__traceback__
    return None if traceback is None else (identity(traceback.tb_frame), traceback.tb_lasti)


def identity(frame: FrameType) -> tuple[int, int]:
    # Not the frame itself, which would keep the application's variables alive.
    return id(frame), id(frame.f_code)


def carrying_to_task(create_task: Function) -> Function:
    def create(*args: Any, **kwargs: Any) -> Any:
        token = _of_task.set(here := origin())
        try:
            if kwargs.get("context") is not None:  # As `asyncio.run` passes.
                _set_in(kwargs["context"], here)
            return create_task(*args, **kwargs)
        finally:
            _of_task.reset(token)

    return create


def _set_in(context: Any, here: Origin) -> None:
    try:  # noqa: SIM105
        context.run(_of_task.set, here)
    except RuntimeError:  # It is the current one.
        pass


def carrying_to_thread(submit: Function) -> Function:
    def carry(executor: Any, function: Function, /, *args: Any, **kwargs: Any) -> Any:
        if type(executor).__module__ == "concurrent.futures.interpreter":  # Its work is pickled.
            return submit(executor, function, *args, **kwargs)
        return submit(executor, _run_carried, origin(), function, *args, **kwargs)

    return carry


def _run_carried(carried: Origin, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


_NO_CALL: ContextVar[None] = ContextVar("parsewatch.no_call", default=None)


def current_task() -> Any:
    asyncio: Any = sys.modules.get("asyncio")
    loop = asyncio._get_running_loop() if hasattr(asyncio, "current_task") else None  # It may be half imported.
    return asyncio.current_task(loop) if loop else None


def _add(places: list[Place], place: Place) -> None:
    _, code, is_own = place
    has_own = any(each[2] for each in places)
    # Lambdas and comprehensions have no name to find, and a module's top level is only where everything starts.
    if code.co_name[0] == "<" and (code.co_name != "<module>" or has_own):
        return
    if code.co_flags & _IS_NESTED and not is_own:  # In a package, that is most often a decorator's wrapper.
        return
    if (is_own and not has_own) or (len(places) < 2 and is_own == has_own and place not in places):
        places.append(place)


def _described(namespace: dict[str, Any]) -> tuple[str, bool] | None:
    name, path = module_name(namespace), str(namespace.get("__file__", ""))
    package = name.partition(".")[0]
    if "site-packages" in path or "dist-packages" in path:
        is_go_between = package in (*_GO_BETWEENS.split(), *_OURS) or package.startswith(("langchain_", "llama_index_"))
        return None if is_go_between or _CLIENT_MODULES.intersection(name.split(".")) else (name, False)
    is_pythons = package in sys.stdlib_module_names and (not path or path.startswith(_STANDARD_LIBRARY))
    return None if is_pythons or package in _OURS or name == "None" else (name, True)
