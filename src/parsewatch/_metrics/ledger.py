"""The series of each step, kept within bounds, and the record of what parsewatch itself dropped."""

import threading
import time
import zlib
from collections.abc import Callable, Mapping
from typing import Any, Generic, Literal, TypeVar, get_args

from parsewatch import _log
from parsewatch._events import Outcome, Result
from parsewatch._metrics import catalogue
from parsewatch._metrics.catalogue import Metric
from parsewatch._metrics.store import Store, Update

Reason = Literal["internal_error", "bad_input", "export_failed", "storage", "label_cap", "unseen_process"]
Expectations = Mapping[tuple[Metric, tuple[str, ...]], float]
Key = TypeVar("Key")
Made = TypeVar("Made")

DEFAULT_OBJECTIVE = 0.95
UNKNOWN = "unknown"
OTHER = "other"
MAX_STEPS = 500
DEFAULT_MAX_RULES = 1000

_VALUES_PER_STEP = {"model": 30, "prompt_version": 30, "stage": 50, "field": 100}
_MAX_LEARNED_SERIES = 50_000
MAX_LABEL_LENGTH = 120
_MAX_PROBLEMS_LOGGED = 200
_UNDERSTOOD_LABELS = {True: "true", False: "false", None: UNKNOWN}


class Ledger:
    def __init__(self, store: Store, max_rules: int = DEFAULT_MAX_RULES) -> None:
        self.store = store
        self.max_rules = max_rules
        self.learned_series = 0
        self._steps: dict[str, StepMeter] = {}
        self._creating = threading.RLock()
        self._logged: set[tuple[str, str, str | None]] = set()
        self._count_error = store.updater(catalogue.INTERNAL_ERRORS, ())
        self._stamps = {reason: store.updater(catalogue.LAST_INCOMPLETE, (reason,)) for reason in get_args(Reason)}
        store.updater(catalogue.START, ())(time.time())

    def step(self, name: str) -> "StepMeter":
        name = as_label(name)
        if name not in self._steps and len(self._steps) >= MAX_STEPS:
            self.problem("label_cap", f"more than {MAX_STEPS} steps; the rest count as step={OTHER}")
            name = OTHER
        if name not in self._steps:
            # A second meter for the step would put the default objective back over a declared one.
            with self._creating:
                if name not in self._steps:
                    self._steps[name] = StepMeter(self, name)
        return self._steps[name]

    def problem(self, reason: Reason, detail: str, error: BaseException | None = None, step: str | None = None) -> None:
        """Count something that parsewatch dropped, and log it the first time. `detail` holds no caller's text."""
        self._stamps[reason](time.time())
        if reason not in ("label_cap", "unseen_process"):
            self._count_error(1)
        if (reason, detail, step) not in self._logged and len(self._logged) < _MAX_PROBLEMS_LOGGED:
            self._logged.add((reason, detail, step))
            # Only the class: a message or traceback can quote the answer.
            kind = None if error is None else type(error).__name__
            _log.warn("parsewatch.counts_incomplete", reason=reason, detail=detail, step=step, error=kind)


class _Lazy(dict[Key, Made], Generic[Key, Made]):
    """A dict that makes what it lacks, so that a hit is one subscript."""

    def __init__(self, make: Callable[[Key], Made]) -> None:
        self._make = make

    def __missing__(self, key: Key) -> Made:
        return self._make(key)


class StepMeter:
    """One step's series, bound ahead of time. Those that alerts depend on start at zero."""

    def __init__(self, ledger: Ledger, label: str) -> None:
        self.label = label
        self._ledger = ledger
        self._series: dict[tuple[Metric, tuple[Any, ...]], Update] = {}
        self._admitted: dict[str, set[str]] = {}

        self.calls = {result: self._fixed(catalogue.CALLS, result.value) for result in Result}
        self.duration = self._fixed(catalogue.DURATION)
        self.unreadable = {was: self._fixed(catalogue.UNREADABLE, str(was).lower()) for was in (True, False)}
        self.last_unreadable = self._fixed(catalogue.LAST_UNREADABLE)
        self.nothing_kept = {stage: self._fixed(catalogue.NOTHING_KEPT, stage) for stage in ("validation", "parser")}
        self.amplified = self._fixed(catalogue.AMPLIFIED)
        self.raised_on_success = self._fixed(catalogue.RAISED_ON_SUCCESS)
        self.cleaned = self._fixed(catalogue.CLEANED)
        self._fixed(catalogue.OBJECTIVE)(DEFAULT_OBJECTIVE)

        self.answers: dict[tuple[Outcome, str | None, str | None], Update] = _Lazy(self._answer_series)
        """By outcome, model and prompt version."""
        self.stages: dict[str, tuple[Update, ...]] = _Lazy(self._stage_series)
        self.rules: dict[str, tuple[Update, ...]] = _Lazy(self._rule_series)
        self.items: Update = self._first_items
        self.has_items = self.has_max_silence = False

    def expect(self, expectations: Expectations) -> None:
        for (metric, labels), value in expectations.items():
            if self.label != OTHER and not self._fold(metric, labels)[1]:
                self.series(metric, *labels)(value)
                self.has_max_silence |= metric is catalogue.MAX_SILENCE

    def start_answers(self, model: str | None, prompt_version: str | None) -> None:
        for outcome in Outcome:
            self.answers[outcome, model, prompt_version]

    def series(self, metric: Metric, *labels: str) -> Update:
        """The series with these labels. A value past its cap becomes `other`."""
        if update := self._series.get((metric, labels)):
            return update
        folded, is_capped = self._fold(metric, labels)
        if (update := self._series.get((metric, folded))) is None:
            self._ledger.learned_series += 1
            update = self._series[metric, folded] = self._fixed(metric, *folded)
        if not is_capped:
            self._series[metric, labels] = update
        return update

    def _fold(self, metric: Metric, labels: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
        folded, is_capped = [], False
        for name, value in zip(metric.labels[1:], labels, strict=True):
            cap = self._ledger.max_rules if name == "rule" else _VALUES_PER_STEP.get(name)
            admitted = self._admitted.setdefault(name, {UNKNOWN, "validation", "parser"} if name != "rule" else set())
            if cap is not None and value not in admitted:
                if len(admitted) < cap and self._ledger.learned_series < _MAX_LEARNED_SERIES:
                    admitted.add(value)
                else:
                    detail = f"too many values of the label {name}; the rest count as {name}={OTHER}"
                    self._ledger.problem("label_cap", detail, step=self.label)
                    value, is_capped = OTHER, True
            folded.append(as_label(value))
        return tuple(folded), is_capped

    def _fixed(self, metric: Metric, *labels: str) -> Update:
        return self._ledger.store.updater(metric, (self.label, *labels))

    def _answer_series(self, key: tuple[Outcome, str | None, str | None]) -> Update:
        outcome, model, prompt_version = key
        labels = (
            outcome.value,
            _UNDERSTOOD_LABELS[outcome.understood],
            model or UNKNOWN,
            prompt_version or UNKNOWN,
        )
        update = self.series(catalogue.ANSWERS, *labels)
        if (catalogue.ANSWERS, labels) in self._series:
            self.answers[key] = update
        return update

    def _stage_series(self, stage: str) -> tuple[Update, ...]:
        return self._pair(self.stages, stage, catalogue.STAGE_IN, catalogue.STAGE_OUT)

    def _rule_series(self, rule: str) -> tuple[Update, ...]:
        return self._pair(self.rules, rule, catalogue.RULE_TRIES, catalogue.RULE_MATCHES)

    def _pair(self, cache: dict[str, tuple[Update, ...]], label: str, *metrics: Metric) -> tuple[Update, ...]:
        updates = tuple(self.series(metric, label) for metric in metrics)
        if (metrics[0], (label,)) in self._series:
            cache[label] = updates
        return updates

    def _first_items(self, count: float) -> None:
        # Absent until a call has an item count, so that "unknown" never reads as "none".
        self.items, self.has_items = self._fixed(catalogue.ITEMS), True
        self.items(count)


def band(metric: Metric, bounds: tuple[float, float], *labels: str) -> dict[tuple[Metric, tuple[str, ...]], float]:
    return {(metric, (*labels, "low")): bounds[0], (metric, (*labels, "high")): bounds[1]}


def as_label(text: str) -> str:
    """A caller's name as a label value: printable, short, and still apart from its neighbours."""
    if len(text) <= MAX_LABEL_LENGTH and text.isprintable():
        return text
    start = "".join(character if character.isprintable() else "?" for character in text[: MAX_LABEL_LENGTH - 9])
    return f"{start}~{zlib.crc32(text.encode(errors='surrogatepass')):08x}"
