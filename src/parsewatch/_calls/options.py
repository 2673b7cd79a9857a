"""The options of `watch`, checked where they are written."""

import inspect
import math
from collections.abc import Callable
from datetime import timedelta
from numbers import Real
from typing import Any

from parsewatch._metrics import catalogue
from parsewatch._metrics.catalogue import Metric
from parsewatch._metrics.ledger import DEFAULT_OBJECTIVE, band
from parsewatch._reading.shapes import NO_SHAPE, shape_of

UNNAMED = "unnamed"
NOT_PASSED: Any = object()
ArgumentGetter = Callable[[tuple[Any, ...], dict[str, Any]], Any]


class Options:
    def __init__(
        self,
        step: str | None,
        answer_arg: str | None,
        schema: Any,
        key: str | None,
        item: Any,
        count: Callable[[Any], Any] | None,
        spoke: Callable[[Any], Any] | None,
        retrying: bool,
        model_name: str | None,
        prompt_version: str | int | None,
    ) -> None:
        if step is not None and not (isinstance(step, str) and step):
            raise TypeError('the step is a name, such as watch("line_items"); leave it out to use the function\'s')
        if answer_arg is not None and not isinstance(answer_arg, str):
            raise TypeError('answer_arg= takes the name of a parameter, such as answer_arg="text"')
        if count is not None and not callable(count):
            raise TypeError("count= takes a function of the return value, such as count=len")
        if spoke is not None and not callable(spoke):
            raise TypeError("spoke= takes a function of the return value, such as spoke=bool")
        if not isinstance(retrying, bool):
            raise TypeError("retrying= takes True or False")
        if model_name is not None and not isinstance(model_name, str):
            raise TypeError("model_name= takes a string")
        if prompt_version is not None and not isinstance(prompt_version, str | int):
            raise TypeError('prompt_version= takes a short string, such as "v3"')
        self.step = step or UNNAMED
        self.is_named = step is not None
        self.answer_arg = answer_arg
        self.get_answer: ArgumentGetter | None = None
        self.shape = NO_SHAPE if schema is key is item is None else shape_of(schema, key, item)
        self.count, self.spoke, self.retrying = count, spoke, retrying
        self.model_name = model_name
        self.prompt_version = None if prompt_version is None else str(prompt_version)
        self.labels = None if model_name is prompt_version is None else (model_name, self.prompt_version)
        self.max_attempts: int | None = None
        self.has_max_silence = False
        self.expectations: dict[tuple[Metric, tuple[str, ...]], float] = {}

    def expect(
        self,
        objective: float,
        expect_speak: tuple[float, float] | None,
        expect_items: float | None,
        max_attempts: int | None,
        max_silence: float | timedelta | None,
    ) -> None:
        gauges = self.expectations
        # The default is left out, so that it never overwrites what another watch of the step declared.
        if objective != DEFAULT_OBJECTIVE:
            if not (is_number(objective) and 0 < objective <= 1):
                raise ValueError("objective= takes the share of answers that should be understood, such as 0.99")
            gauges[catalogue.OBJECTIVE, ()] = float(objective)
        if expect_speak is not None:
            if (bounds := as_band(expect_speak)) is None:
                raise ValueError("expect_speak= takes the lowest and highest speak rate, such as (0.1, 0.5)")
            gauges.update(band(catalogue.EXPECTED_SPEAK, bounds))
        if expect_items is not None:
            if not (is_number(expect_items) and expect_items >= 0):
                raise ValueError("expect_items= takes the fewest items that a call returns on average, such as 2")
            gauges[catalogue.EXPECTED_ITEMS, ()] = float(expect_items)
        if max_attempts is not None:
            if not (is_number(max_attempts) and max_attempts >= 1 and max_attempts % 1 == 0):
                raise ValueError("max_attempts= takes a whole number of at least 1")
            gauges[catalogue.MAX_ATTEMPTS, ()] = self.max_attempts = int(max_attempts)
        if max_silence is not None:
            seconds = max_silence.total_seconds() if isinstance(max_silence, timedelta) else max_silence
            if not (is_number(seconds) and seconds > 0):
                raise ValueError("max_silence= takes seconds or a timedelta, such as 26 * 3600 for a nightly job")
            gauges[catalogue.MAX_SILENCE, ()] = float(seconds)
            self.has_max_silence = True


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Real) and not isinstance(value, bool) and math.isfinite(value)


def as_band(bounds: Any) -> tuple[float, float] | None:
    is_pair = hasattr(bounds, "__len__") and len(bounds) == 2 and all(map(is_number, bounds))
    low, high = map(float, bounds) if is_pair else (1.0, 0.0)
    return (low, high) if 0 <= low <= high <= 1 else None


def argument_getter(function: Callable[..., Any], name: str) -> ArgumentGetter:
    parameters = inspect.signature(function).parameters
    parameter = parameters.get(name)
    if parameter is None or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        raise ValueError(f"answer_arg={name!r} is not a parameter of the function; pass one of {list(parameters)}")
    position = math.inf if parameter.kind is parameter.KEYWORD_ONLY else list(parameters).index(name)
    default = NOT_PASSED if parameter.default is parameter.empty else parameter.default
    return lambda args, kwargs: args[int(position)] if position < len(args) else kwargs.get(name, default)
