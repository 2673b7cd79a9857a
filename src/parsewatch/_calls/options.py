"""The options of `watch`, checked where they are written."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from numbers import Real
from typing import Any, NamedTuple

from parsewatch._metrics import catalogue
from parsewatch._metrics.catalogue import Metric
from parsewatch._metrics.ledger import DEFAULT_OBJECTIVE, Expectations, band
from parsewatch._reading.shapes import Shape, Text, shape_of
from parsewatch._runtime import runtime

UNNAMED = "unnamed"
NOT_PASSED = inspect.Parameter.empty


class Argument(NamedTuple):
    """Where a function's `answer_arg` is among what it is called with."""

    name: str
    position: int | None
    default: Any

    def among(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        is_positional = self.position is not None and self.position < len(args)
        return args[self.position or 0] if is_positional else kwargs.get(self.name, self.default)


@dataclass(frozen=True)
class Options:
    """They are pickled with a function that goes to a worker by value, as one from a script or notebook does."""

    step: str
    is_named: bool
    answer_arg: str | None
    shape: Shape | None
    count: Callable[[Any], Any] | None
    spoke: Callable[[Any], Any] | None
    retrying: bool
    model_name: str | None
    prompt_version: str | None
    expectations: Expectations
    max_attempts: int | None
    argument: Argument | None = None

    def __post_init__(self) -> None:
        if self.answer_arg is not None and not isinstance(self.answer_arg, str):
            raise TypeError('answer_arg= takes the name of a parameter, such as answer_arg="text"')
        if self.count is not None and not callable(self.count):
            raise TypeError("count= takes a function of the return value, such as count=len")
        if self.spoke is not None and not callable(self.spoke):
            raise TypeError("spoke= takes a function of the return value, such as spoke=bool")
        if not isinstance(self.retrying, bool):
            raise TypeError("retrying= takes True or False")
        if self.model_name is not None and not isinstance(self.model_name, str):
            raise TypeError("model_name= takes a string")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.declare()

    def declare(self) -> None:
        runtime.declare(self.step, self.expectations, (self.model_name, self.prompt_version))


def declared_shape(schema: Any, key: str | None, item: Any, parse: Callable[[str], Any] | None) -> Shape | None:
    shape = shape_of(schema, key, item)
    if parse is not None and shape is not None:
        raise TypeError("pass parse= for an answer that is not JSON, or schema=, key= and item= for one that is")
    return shape if parse is None else Text(parse)


def expectations_of(
    objective: float,
    expect_speak: tuple[float, float] | None,
    expect_items: float | None,
    max_attempts: int | None,
    max_silence: float | timedelta | None,
) -> Expectations:
    gauges: dict[tuple[Metric, tuple[str, ...]], float] = {}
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
        gauges[catalogue.MAX_ATTEMPTS, ()] = int(max_attempts)
    if max_silence is not None:
        seconds = max_silence.total_seconds() if isinstance(max_silence, timedelta) else max_silence
        if not (is_number(seconds) and seconds > 0):
            raise ValueError("max_silence= takes seconds or a timedelta, such as 26 * 3600 for a nightly job")
        gauges[catalogue.MAX_SILENCE, ()] = float(seconds)
    return gauges


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Real) and not isinstance(value, bool) and math.isfinite(value)


def as_band(bounds: Any) -> tuple[float, float] | None:
    is_pair = hasattr(bounds, "__len__") and len(bounds) == 2 and all(map(is_number, bounds))
    low, high = map(float, bounds) if is_pair else (1.0, 0.0)
    return (low, high) if 0 <= low <= high <= 1 else None


def argument_of(function: Callable[..., Any], name: str) -> Argument:
    parameters = inspect.signature(function).parameters
    parameter = parameters.get(name)
    if parameter is None or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        raise ValueError(f"answer_arg={name!r} is not a parameter of the function; pass one of {list(parameters)}")
    position = None if parameter.kind is parameter.KEYWORD_ONLY else list(parameters).index(name)
    return Argument(name, position, parameter.default)
