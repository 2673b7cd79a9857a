"""Which of the values in an answer is the answer, where that can be told without a guess."""

import json
import re
from typing import Literal, NamedTuple

from parsewatch._events import Outcome
from parsewatch._reading.context import Standing, is_citation
from parsewatch._reading.result import AnyReading, Reading, is_empty
from parsewatch._reading.shapes import ANY_JSON, Shape
from parsewatch._reading.spans import Span
from parsewatch._reading.tries import holds_data, is_notation, is_try

Pick = Literal["first", "last"]

_ANNOUNCES = re.compile(r"answer|result|output|json|response|here|list|found|extracted|no \w+|none|nothing")
_DENIES = re.compile(r"can ?not|can't|unable|\bif\b|=")


class Candidate(NamedTuple):
    span: Span
    reading: AnyReading


def choose(spans: list[Span], shape: Shape, pick: Pick | None) -> tuple[AnyReading, Span | None]:
    """The reading of the answer, and the one span that it rests on, if there is just one."""
    answers = [span for span in spans if span.standing is Standing.ANSWER and not is_notation(span)]
    rival = next((span for span in answers if isinstance(span.value, list)), answers[-1] if answers else None)
    asides = [span for span in spans if span.standing is Standing.ASIDE and _may_answer(span, shape, rival)]
    candidates = [_candidate(span, shape) for span in answers]
    candidates += [each for span in asides if _was_meant(each := _candidate(span, shape), shape)]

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


def _may_answer(aside: Span, shape: Shape, rival: Span | None) -> bool:
    """A list in a sentence needs words that announce it, unless there is nothing else that it could be."""
    is_announced = not _DENIES.search(aside.lead) and bool(
        _ANNOUNCES.search(aside.lead) or (shape.key is not None and shape.key.lower() in aside.lead)
    )
    cites = is_citation(aside.source, 0, len(aside.source))
    if rival is None:
        is_telling = shape.key is None and len(aside.source) > len("[]")
        return is_telling or (is_announced and not cites)
    if isinstance(rival.value, list):
        return not cites
    # After a draft, `Answer: []` is the answer.
    is_last_word = aside.last_at > rival.last_at and aside.lead.endswith(":")
    return shape.key is not None and is_announced and is_last_word and not cites


def _was_meant(aside: Candidate, shape: Shape) -> bool:
    """In prose, a list of which nothing is usable was never meant as the answer."""
    if aside.reading.outcome is Outcome.MALFORMED_JSON:
        is_offered = aside.span.lead.endswith(":") and not is_notation(aside.span)
        return is_offered and shape is not ANY_JSON and shape.fit([]).understood
    return aside.reading.outcome in (Outcome.OK, Outcome.EMPTY_RESULT, Outcome.UNBALANCED_JSON)


def _contenders(candidates: list[Candidate], shape: Shape) -> list[Candidate]:
    """The values that fit, and the failed tries that may be the real answer beside an example."""
    fitting = [each for each in candidates if each.reading.understood]
    failed = [each for each in candidates if not each.reading.understood]
    if shape.key is not None and any(isinstance(each.span.value, dict) for each in failed):
        # A bare list stands for the keyed one only where it is all that the model wrote.
        fitting = [each for each in fitting if isinstance(each.span.value, dict)]
    if not fitting or not failed:
        return fitting
    wants_list = any(isinstance(each.span.value, list) for each in fitting)
    # Valid JSON of the wrong shape before a real answer is the input or the template, quoted.
    real = [each for each in fitting if holds_data(each.span) and not is_empty(each.reading)]
    quoted_until = min((each.span.first_at for each in real), default=0)
    return fitting + [
        each
        for each in failed
        if (isinstance(each.span.value, Outcome) or each.span.last_at >= quoted_until)
        and is_try(each.span, shape, wants_list=wants_list)
    ]


def _best_failure(candidates: list[Candidate], shape: Shape) -> tuple[AnyReading, Span | None]:
    failures = [each for each in candidates if not each.reading.understood]
    if not failures:
        return Reading(Outcome.NO_JSON_FOUND), None
    if failures[-1].span.value is Outcome.UNBALANCED_JSON:
        return failures[-1].reading, None
    tries = [each for each in failures if is_try(each.span, shape)] or failures
    best = max(tries, key=lambda each: len(each.span.source))
    return best.reading, best.span if len(tries) == 1 else None
