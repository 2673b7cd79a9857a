"""`watch`: one object that serves as a decorator, a `with` block and an `async with` block."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from datetime import timedelta
from types import TracebackType
from typing import Any, TypeVar, cast, overload

from _parsewatch_boot.stacks import module_name
from parsewatch._calls.ending import end
from parsewatch._calls.handle import Call
from parsewatch._calls.options import UNNAMED, Options, argument_of, declared_shape, expectations_of
from parsewatch._calls.state import CallState, current_call, set_current
from parsewatch._calls.wrappers import wrap
from parsewatch._metrics.ledger import DEFAULT_OBJECTIVE

Function = TypeVar("Function", bound=Callable[..., Any])


class Watch:
    """What `watch(...)` returns. It can be reused, also by several threads or tasks at once."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._open: dict[CallState, None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Watch, (self._options,)

    def __call__(self, function: Function) -> Function:
        target: Any = function
        if isinstance(target, staticmethod | classmethod):
            return cast(Function, type(target)(self(target.__func__)))
        if inspect.isclass(target) or not callable(target):
            raise TypeError("watch decorates a function or a method")
        options = dataclasses.replace(
            self._options,
            step=self._options.step if self._options.is_named else _default_step(target),
            argument=None if self._options.answer_arg is None else argument_of(function, self._options.answer_arg),
        )
        is_generator = inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target)
        if is_generator and (options.count or options.spoke):
            raise TypeError("count= and spoke= take a return value; a generator's items are what it yields")
        options.declare()
        watched = functools.wraps(function)(wrap(function, options))
        for name in ("cache_clear", "cache_info", "cache_parameters"):
            if hasattr(target, name):
                setattr(watched, name, getattr(target, name))
        return cast(Function, watched)

    def __enter__(self) -> Call:
        options = self._options
        if options.answer_arg or options.count or options.spoke:
            raise TypeError("answer_arg=, count= and spoke= need a function; in a block, use pw.read and pw.spoke")
        options.declare()
        call = CallState(options)
        self._open[call] = None
        current_call.set(call)
        return call.handle(Call)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        call = current = current_call.get()
        while call is not None and call not in self._open:
            call = call.parent
        if call is None:
            # Left in another context than it was entered in, as by a framework's thread pool.
            call = next(reversed(self._open))
        elif call is current:
            set_current(call.parent)
        del self._open[call]
        end(call, error=error)

    async def __aenter__(self) -> Call:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)


def _default_step(function: Any) -> str:
    named = getattr(function, "func", function)
    named = named if hasattr(named, "__qualname__") else type(named)
    module = getattr(named, "__module__", None) or "builtins"
    namespace = vars(sys.modules[module]) if module in sys.modules else {"__name__": module}
    return f"{module_name(namespace)}.{named.__qualname__}"


@overload
def watch(step: Function, /) -> Function: ...
@overload
def watch(
    step: str | None = None,
    *,
    answer_arg: str | None = None,
    schema: Any = None,
    key: str | None = None,
    item: Any = None,
    parse: Callable[[str], Any] | None = None,
    count: Callable[[Any], int] | None = None,
    spoke: Callable[[Any], bool] | None = None,
    retrying: bool = False,
    objective: float = DEFAULT_OBJECTIVE,
    expect_speak: tuple[float, float] | None = None,
    expect_items: float | None = None,
    max_attempts: int | None = None,
    max_silence: float | timedelta | None = None,
    model_name: str | None = None,
    prompt_version: str | int | None = None,
) -> Watch: ...
def watch(
    step: Any = None,
    *,
    answer_arg: str | None = None,
    schema: Any = None,
    key: str | None = None,
    item: Any = None,
    parse: Callable[[str], Any] | None = None,
    count: Callable[[Any], int] | None = None,
    spoke: Callable[[Any], bool] | None = None,
    retrying: bool = False,
    objective: float = DEFAULT_OBJECTIVE,
    expect_speak: tuple[float, float] | None = None,
    expect_items: float | None = None,
    max_attempts: int | None = None,
    max_silence: float | timedelta | None = None,
    model_name: str | None = None,
    prompt_version: str | int | None = None,
) -> Any:
    """Count each run of a function or block, and what became of the model's answers in it.

    Args:
        step: The step's name; by default, the function's module and qualified name.
        answer_arg: The parameter that holds the answer, where the function is your own parser.
        schema, key, item: The shape of the answer, as for `read`, which inherits it.
        parse: Instead of those, the parser of an answer that is not JSON, as for `read_text`.
        count: The number of items in the return value, where that is not a list.
        spoke: Whether the return value means that the agent spoke.
        retrying: The retry loop is inside, so a step's understood last answer makes up for those before it.
            Requests that `instrument` sees need no such word.
        objective: The share of answers that should be understood.
        expect_speak: The lowest and highest normal speak rate.
        expect_items: The fewest items that a call should return on average.
        max_attempts: The most requests or answers that one call should take.
        max_silence: The longest normal time between calls, in seconds or as a timedelta.
        model_name: The `model` label, where the answer does not name one.
        prompt_version: The `prompt_version` label.

    A wrong option raises here. After that, nothing raises into the watched code or changes its result.
    """
    function = step if callable(step) or isinstance(step, classmethod) else None
    name = getattr(step, "value", step) if function is None else None
    if name is not None and not (isinstance(name, str) and name):
        raise TypeError('the step is a name, such as watch("line_items"); leave it out to use the function\'s')
    if prompt_version is not None and not isinstance(prompt_version, str | int):
        raise TypeError('prompt_version= takes a short string, such as "v3"')
    options = Options(
        step=name or UNNAMED,
        is_named=name is not None,
        answer_arg=answer_arg,
        shape=declared_shape(schema, key, item, parse),
        count=count,
        spoke=spoke,
        retrying=retrying,
        model_name=model_name,
        prompt_version=None if prompt_version is None else str(prompt_version),
        expectations=expectations_of(objective, expect_speak, expect_items, max_attempts, max_silence),
        max_attempts=max_attempts,
    )
    return Watch(options) if function is None else Watch(options)(function)
