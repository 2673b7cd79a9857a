"""The four kinds of function. Each wrapper only says when its call is current and when it ends.

cloudpickle sends a wrapper by value, with every global that it names. So one names only modules, classes and functions.
"""

import inspect
import sys
import types
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any

from parsewatch._calls import state
from parsewatch._calls.ending import end
from parsewatch._calls.options import Options
from parsewatch._calls.returns import Yielded, read_argument
from parsewatch._calls.state import CallState, awaited_in, current_call, set_current

AnyFunction = Callable[..., Any]


def wrap(function: AnyFunction, options: Options) -> AnyFunction:
    for candidate in (function, type(function).__call__):
        if inspect.iscoroutinefunction(candidate):
            return _coroutine(function, options)
        if inspect.isgeneratorfunction(candidate):
            return _generator(function, options)
        if inspect.isasyncgenfunction(candidate):
            return _async_generator(function, options)
    return _plain(function, options)


def _open(options: Options, args: tuple[Any, ...], kwargs: dict[str, Any]) -> CallState:
    call = CallState(options, (args, kwargs))
    if options.argument is not None:
        read_argument(call, args, kwargs)
    return call


def _plain(function: AnyFunction, options: Options) -> AnyFunction:
    def watched(*args: Any, **kwargs: Any) -> Any:
        call, outside = _open(options, args, kwargs), state.current_call.get()
        try:
            try:
                state.current_call.set(call)
                returned = function(*args, **kwargs)
            finally:
                state.current_call.set(outside)
        except BaseException as error:
            end(call, error=error)
            raise
        if isinstance(returned, types.CoroutineType):
            # Another decorator hid an async function, and its work is still to come.
            return _finish(call, returned)
        end(call, returned)
        return returned

    return watched


def _coroutine(function: AnyFunction, options: Options) -> AnyFunction:
    async def watched(*args: Any, **kwargs: Any) -> Any:
        coroutine = function(*args, **kwargs)
        return await _finish(_open(options, args, kwargs), coroutine)

    return watched


async def _finish(call: CallState, coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        returned = await awaited_in(call, coroutine)
    except BaseException as error:
        end(call, error=error)
        raise
    end(call, returned)
    return returned


class _Turn:
    """Makes a generator's call current while the generator runs, and gives the consumer its own back."""

    def __init__(self, call: CallState) -> None:
        self.call = call
        self.yielded = 0
        self._inside: CallState | None = call
        self._outside: CallState | None = None

    def __enter__(self) -> None:
        self._outside = current_call.get()
        set_current(self._inside)

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        # A block inside the generator stays open across its yields.
        self._inside = current_call.get()
        set_current(self._outside)
        if error is None:
            self.yielded += 1


def _generator(function: AnyFunction, options: Options) -> AnyFunction:
    def watched(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        generator = function(*args, **kwargs)
        turn = _Turn(_open(options, args, kwargs))
        resume, sent = generator.send, None
        while True:
            try:
                with turn:
                    value = resume(sent)
            except StopIteration as stop:
                _close_generator(turn, sent)
                return stop.value
            except BaseException as error:
                end(turn.call, error=error)
                raise
            try:
                resume, sent = generator.send, (yield value)
            except BaseException as thrown:
                resume, sent = generator.throw, thrown

    return watched


def _async_generator(function: AnyFunction, options: Options) -> AnyFunction:
    async def watched(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **kwargs)
        turn = _Turn(_open(options, args, kwargs))
        # The event loop must finalise only this wrapper, or the two would be closed at once.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, lambda _: None)
        try:
            step, sent = generator.asend(None), None
        finally:
            sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                with turn:
                    value = await step
            except StopAsyncIteration:
                _close_generator(turn, sent)
                return
            except BaseException as error:
                end(turn.call, error=error)
                raise
            try:
                step = generator.asend(sent := (yield value))
            except BaseException as thrown:
                step = generator.athrow(sent := thrown)

    return watched


def _close_generator(turn: _Turn, sent: Any) -> None:
    if isinstance(sent, GeneratorExit):
        end(turn.call, error=sent)
    else:
        end(turn.call, Yielded(turn.yielded))
