"""`spoke`, `rules`, `kept`, `distances` and `display`."""

import heapq
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, Literal

from parsewatch._calls.book import book
from parsewatch._calls.decisions import count_decision
from parsewatch._calls.options import as_band, is_number
from parsewatch._calls.state import current_call, step_name
from parsewatch._events import Stage
from parsewatch._interrupts import pass_interrupt
from parsewatch._metrics import catalogue
from parsewatch._metrics.catalogue import Metric
from parsewatch._metrics.ledger import StepMeter, band
from parsewatch._runtime import runtime
from parsewatch._signals.prose import to_prose

DistanceMetric = Literal["l2", "l2_squared", "cosine_distance", "cosine"]

_TO_SQUARED_L2: dict[str, Callable[[float], float]] = {
    "l2": lambda score: math.copysign(score * score, score),
    "l2_squared": lambda score: score,
    "cosine_distance": lambda score: 2 * score,
    "cosine": lambda score: 2 - 2 * score,
}
# Half-precision vectors give a cosine a little over 1.
_ROUNDING = 0.01
_NEIGHBOURS = 10


class _Signal:
    """Finds the step's meter, and turns whatever goes wrong into one report that says what to pass."""

    def __init__(self, step: str | None, usage: str) -> None:
        self.call = current_call.get()
        self._step, self._usage = step, usage

    @property
    def meter(self) -> StepMeter:
        return runtime.meter(step_name(self.call, self._step))

    def __enter__(self) -> "_Signal":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        if not isinstance(error, Exception):
            return False
        pass_interrupt(error)
        with runtime.guard(self._usage):
            runtime.problem("bad_input", self._usage, error, self.meter.label)
        return True


def spoke(did_speak: bool, *, step: str | None = None) -> None:
    """Count an agent's decision to speak or stay silent. Only a real bool counts: "false" is not one.

    Silence after an unreadable answer was not the agent's choice, and is left out.
    """
    with _Signal(step, "spoke() takes True or False") as signal:
        count_decision(signal.call, step_name(signal.call, step), did_speak)


def rules(matches: Mapping[Any, Any] | Iterable[tuple[Any, Any]], tried: int = 1, *, step: str | None = None) -> None:
    """Count how often each rule was tried and how often it matched.

    `matches` maps each rule's id to a bool, a count, a list of matches, or an `re.Match` or None.
    `tried` is how many inputs each rule was tried on. Leave out the rules that were not tried.
    """
    with _Signal(step, "rules() takes {rule id: bool or count}, and tried= a count") as signal:
        series, tried_amount, bad = signal.meter.rules, _amount(tried), None
        for rule, matched in matches.items() if hasattr(matches, "items") else matches:
            try:
                times = matched if matched is True or matched is False else _times_matched(matched)
            except (TypeError, ValueError) as error:
                pass_interrupt(error)
                bad = error
                continue
            count_tries, count_matches = series[rule if type(rule) is str else _rule_id(rule)]
            count_tries(tried_amount)
            if times:
                count_matches(times)
        if bad:
            raise bad


def _rule_id(rule: Any) -> str:
    return str(rule.pattern if isinstance(rule, re.Pattern) else getattr(rule, "value", rule))


def _times_matched(matched: Any) -> float:
    matched = _plain(matched)
    if matched is None or isinstance(matched, bool | re.Match):
        return bool(matched)
    if isinstance(matched, str):
        raise TypeError
    return _amount(matched)


def kept(
    stage: str, before: Any, after: Any, *, expect: tuple[float, float] | None = None, step: str | None = None
) -> None:
    """Count what went into a stage and what came out.

    `before` and `after` are counts, or the collections or texts themselves (a generator is used up).
    `expect` is the band in which `after / before` should stay, such as `(0.95, 1)`.
    """
    usage = "kept() takes a stage's name, counts with 0 <= after <= before, and expect= such as (0.95, 1)"
    with _Signal(step, usage) as signal:
        went_in, came_out = _amount(before), _amount(after)
        if not isinstance(stage, str) or not stage or came_out > went_in:
            raise ValueError
        meter = signal.meter
        runtime.emit(Stage(meter.label, stage, went_in, came_out))
        with book.lock:
            for call in signal.call.lineage() if signal.call else ():
                call.tally.add_stage(stage, went_in, came_out)
        if expect is not None:
            if (bounds := as_band(expect)) is None:
                raise ValueError
            meter.expect(band(catalogue.EXPECTED_KEPT, bounds, stage))


def distances(
    scores: Iterable[float],
    metric: DistanceMetric = "l2",
    min_spread: float = 0.10,
    *,
    step: str | None = None,
) -> None:
    """Count how far one query's nearest neighbour is, and how much nearer it is than the tenth.

    `scores` are in any order; a two-dimensional array is one query a row. The spread is (d10 - d1) / d10,
    in L2 distance between unit vectors. A query under `min_spread` counts as flat.
    """
    usage = f"distances() takes finite scores, metric= one of {', '.join(_TO_SQUARED_L2)}, and min_spread= from 0 to 1"
    with _Signal(step, usage) as signal:
        if not (is_number(min_spread) and 0 <= min_spread <= 1):
            raise ValueError
        plain = _plain(scores)
        rows = [plain] if is_number(plain) else list(plain)
        for row in rows if isinstance(rows[0], Iterable) else [rows]:
            _count_query(signal.meter, _plain(row), metric, min_spread)


def _count_query(meter: StepMeter, scores: Any, metric: str, min_spread: float) -> None:
    scores = list(scores)
    if not math.isfinite(math.fsum(scores)):
        raise ValueError
    best = (heapq.nlargest if metric == "cosine" else heapq.nsmallest)(_NEIGHBOURS, scores)
    squared = [_TO_SQUARED_L2[metric](float(score)) for score in (best[0], best[-1])]
    if squared[0] < -_ROUNDING or not math.isfinite(squared[1]):
        raise ValueError
    nearest, tenth = (math.sqrt(max(value, 0.0)) for value in squared)
    meter.series(catalogue.MIN_SPREAD)(min_spread)
    _observe(meter, catalogue.NEAREST, nearest)
    kind = "too_few"
    if len(best) == _NEIGHBOURS:
        spread = (tenth - nearest) / tenth if tenth else 0.0
        _observe(meter, catalogue.SPREAD, spread)
        kind = "flat" if spread < min_spread else "ok"
    for each in ("ok", "flat", "too_few"):
        meter.series(catalogue.QUERIES, each)(int(each == kind))


def _observe(meter: StepMeter, metric: Metric, value: float) -> None:
    meter.series(metric)(value)
    runtime.observe(metric, meter.label, value)


def display(value: object, *, step: str | None = None) -> str:
    """Prose for any value, to show to a person. Prose comes back as it is; anything else is counted.

    `{'risk_name': 'Late delivery'}`, as a dict or as text, becomes `risk name: Late delivery`.
    """
    prose = value if type(value) is str else ""
    with _Signal(step, "display() could not render a value") as signal:
        prose, was_raw = to_prose(value)
        if was_raw:
            signal.meter.cleaned(1)
    return prose


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _amount(value: Any) -> float:
    if type(value) is not int:
        if getattr(value, "ndim", None) == 0:
            value = value.item()
        if isinstance(value, str) and value.strip().isdigit():
            raise TypeError  # A number as text, whose length would be the wrong count.
        if isinstance(value, Iterable):
            return len(value) if isinstance(value, Sized) else sum(1 for _ in value)
    if not is_number(value) or not 0 <= value < 2**53:
        raise ValueError
    return value if type(value) is int else float(value)
