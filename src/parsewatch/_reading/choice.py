"""Which of the values in an answer is the answer, where that can be told without a guess."""

import json
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from parsewatch._outcomes import Outcome
from parsewatch._reading.context import Standing, is_citation
from parsewatch._reading.reading import AnyReading, Reading
from parsewatch._reading.shapes import Shape
from parsewatch._reading.spans import Span

Pick = Literal["first", "last"]
Repair = Callable[[str], Any]

_QUOTED_KEY = re.compile(r"""["'“”]\s*[:：]|\{\s*[A-Za-z_]\w+\s*:\s*["'\[{]""")
_PLACEHOLDER = re.compile(r"\.\.\.|…|<[^<>]{1,40}>|:\s*(?:str|string|int|integer|float|number|bool|boolean)\b")
_DATA = re.compile(r"""[:\[]\s*(?:["'][^."'<…]|-?\d|true|false)""")


class Candidate(NamedTuple):
    span: Span
    reading: AnyReading


def choose(spans: list[Span], shape: Shape, pick: Pick | None) -> tuple[AnyReading, Span | None]:
    """The reading of the answer, and the one span that it rests on, if there is just one."""
    answers = [span for span in spans if span.standing is Standing.ANSWER]
    asides = [span for span in spans if span.standing is not Standing.ANSWER]
    candidates = [_candidate(span, shape) for span in answers or asides if span.standing]
    if not answers:
        # In prose, a list of which nothing is usable was never meant as the answer.
        candidates = [each for each in candidates if _is_fit_or_cut(each.reading)]
    elif any(isinstance(span.value, list) for span in answers):
        rivals = (_candidate(span, shape) for span in asides if span.standing and not _is_citation(span))
        candidates += [each for each in rivals if _is_fit_or_cut(each.reading)]

    contenders = _contenders(candidates, shape)
    if not contenders:
        return _best_failure(candidates, shape)
    if pick == "first":
        contenders = [min(contenders, key=lambda each: each.span.first_at)]
    elif pick == "last":
        contenders = [max(contenders, key=lambda each: each.span.last_at)]
    if len(contenders) == 1:
        return contenders[0].reading, contenders[0].span
    if failed := [each for each in contenders if not each.reading.understood]:
        return failed[-1].reading, None
    meanings = (json.dumps(shape.meaning(each.span.value), sort_keys=True) for each in contenders)
    first = next(meanings)
    if all(meaning == first for meaning in meanings):
        return contenders[0].reading, contenders[0].span
    return Reading(Outcome.AMBIGUOUS_JSON), None


def _candidate(span: Span, shape: Shape) -> Candidate:
    return Candidate(span, Reading(span.value) if isinstance(span.value, Outcome) else shape.fit(span.value))


def _is_fit_or_cut(reading: AnyReading) -> bool:
    return reading.outcome in (Outcome.OK, Outcome.EMPTY_RESULT, Outcome.UNBALANCED_JSON)


def _is_citation(span: Span) -> bool:
    return is_citation(span.source, 0, len(span.source))


def _contenders(candidates: list[Candidate], shape: Shape) -> list[Candidate]:
    """The values that fit, and the failed tries that may be the real answer beside an example."""
    fitting = [each for each in candidates if each.reading.understood]
    if shape.key is not None and any(
        isinstance(each.span.value, dict) and not each.reading.understood for each in candidates
    ):
        # A bare list stands for the keyed one only where it is all that the model wrote.
        fitting = [each for each in fitting if isinstance(each.span.value, dict)]
    if not fitting or len(fitting) == len(candidates):
        return fitting
    first_fit = min(each.span.first_at for each in fitting)
    wants_list = any(isinstance(each.span.value, list) for each in fitting)
    tries = [
        each
        for each in candidates
        if not each.reading.understood
        and (
            _is_broken_try(each.span, shape, wants_list)
            if isinstance(each.span.value, Outcome)
            # A wrong shape before the answer is the prompt's template, echoed.
            else each.span.last_at > first_fit and shape.is_try(each.span.value)
        )
    ]
    return fitting + tries


def _is_broken_try(span: Span, shape: Shape, wants_list: bool) -> bool:
    source = span.source
    if span.value is Outcome.UNBALANCED_JSON:
        return wants_list or "{" in source
    if _PLACEHOLDER.search(source) and not _DATA.search(source):
        return False
    if source[0] == "[" and (wants_list or (shape.key is not None and _QUOTED_KEY.search(source))):
        return True
    if not _QUOTED_KEY.search(source):
        return False
    lowered = source.lower()
    return not shape.names or any(name.lower() in lowered for name in shape.names)


def _best_failure(candidates: list[Candidate], shape: Shape) -> tuple[AnyReading, Span | None]:
    failures = [each for each in candidates if not each.reading.understood and not _is_notation(each.span)]
    if not failures:
        return Reading(Outcome.NO_JSON_FOUND), None
    if failures[-1].span.value is Outcome.UNBALANCED_JSON:
        return failures[-1].reading, None
    tries = [
        each
        for each in failures
        if (
            _is_broken_try(each.span, shape, False)
            if isinstance(each.span.value, Outcome)
            else shape.is_try(each.span.value)
        )
    ] or failures
    best = max(tries, key=lambda each: len(each.span.source))
    return best.reading, best.span if len(tries) == 1 else None


def _is_notation(span: Span) -> bool:
    """Mathematics or code in prose, such as `{x : x > 0}` or `{'a', 'b'}`: no try at JSON."""
    source = span.source
    return (
        span.value is Outcome.MALFORMED_JSON
        and source[0] == "{"
        and '"' not in source
        and not re.search(r"""['“”]\s*[:：]|\{\s*[A-Za-z_]\w+\s*[:=]|\A\{\s*(?://|/\*|\[)""", source)
    )
