"""Our own reading of a completion, against the best shape that there is for it. Pure."""

import copy
from collections.abc import Iterator
from typing import NamedTuple

from parsewatch._calls.settling import UNKNOWN_TOOL, Finding, finding_of
from parsewatch._events import UNDERSTOOD, Outcome
from parsewatch._reading.declared import MISNAMED, Declared, Wrapped
from parsewatch._reading.reader import read_reply, read_unchecked
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON, Shape
from parsewatch._reading.stops import PAUSES, VERDICTS
from parsewatch._wire.asking import ModelRequest

_SEVERITY = {False: 2, None: 1, True: 0}
_MISFITS = (Outcome.MISSING_KEY, Outcome.SCHEMA_MISMATCH, Outcome.AMBIGUOUS_JSON)


class Judged(NamedTuple):
    reply: Reply
    finding: Finding
    is_tool_turn: bool


def judge(choices: list[Reply], request: ModelRequest, watched: Shape | None) -> tuple[Judged, tuple[str, ...]]:
    """The worst of its choices and tool calls, and the text of each. `watched` is the watch's shape."""
    choices = [_with_prefill(choice, request.prefill) for choice in choices]
    judged = [each for choice in choices for each in _judge_choice(choice, request, watched)]
    worst = max(judged, key=_badness)
    parts = [part.written() for choice in choices for part in choice.tool_calls()] + [choice.text for choice in choices]
    return worst._replace(is_tool_turn=all(each.is_tool_turn for each in judged)), tuple(filter(None, parts))


def _badness(judged: Judged) -> tuple[int, bool, bool, int]:
    outcome = judged.finding.outcome
    is_emptied = outcome is Outcome.ALL_CANDIDATES_INVALID
    return _SEVERITY[UNDERSTOOD[outcome]], is_emptied, not judged.is_tool_turn, judged.finding.kept


def _judge_choice(choice: Reply, request: ModelRequest, watched: Shape | None) -> Iterator[Judged]:
    # The model has not had its say yet, or said it in a form that is not for us to read.
    if choice.stop in PAUSES or (choice.has_other_output and not choice.arguments and _is_whole(choice)):
        yield Judged(choice, Finding(Outcome.UNVERIFIED), True)
    elif not choice.arguments:
        finding = _judge_text(choice, request, watched)
        # The rest of an answer need not be readable alone.
        is_rest = finding.is_failure and not VERDICTS.get(choice.stop or "") and request.goes_on
        yield Judged(choice, Finding(Outcome.UNVERIFIED) if is_rest else finding, False)
    else:
        for call in choice.tool_calls():
            if not request.offers(call.tools[0]) and _is_whole(choice):
                yield Judged(choice, Finding(Outcome.SCHEMA_MISMATCH, 0, 0, {UNKNOWN_TOOL: 1}, ANY_JSON), False)
                continue
            declared = request.shape_for(call.tools[0])
            has_no_choice = len(request.required_tools) == 1
            is_answer = has_no_choice or (
                watched is not None and (watched.is_among(declared.names) if declared else not request.tools)
            )
            yield Judged(choice, _read(call, _best(watched if is_answer else None, declared)), not is_answer)


def _judge_text(choice: Reply, request: ModelRequest, watched: Shape | None) -> Finding:
    if not request.required_tools:
        return _read(
            choice,
            _best(watched, request.declared_shape if watched.is_bare_list else None) if watched else request.shape,
        )
    # The application looks for a tool call and finds none, however good the text is.
    finding = _read(choice, watched or ANY_JSON)
    return (
        finding if finding.is_failure else Finding(Outcome.SCHEMA_MISMATCH, shape=finding.shape, may_be_accepted=True)
    )


def _best(watched: Shape | None, declared: Shape | None) -> Shape | None:
    if watched is not None and watched.is_bare_list and declared is not None and declared.key is not None:
        return Wrapped(declared.key, watched)
    return watched or declared


def _read(reply: Reply, shape: Shape | None) -> Finding:
    finding = finding_of(read_unchecked(reply) if shape is None else read_reply(reply, shape), shape)
    # An application's validator that accepts a misnamed key has only put a default in its place.
    is_loose = isinstance(shape, Declared) and not any(error == MISNAMED for _, error in finding.field_errors)
    return finding._replace(may_be_accepted=True) if is_loose and finding.outcome in _MISFITS else finding


def _is_whole(choice: Reply) -> bool:
    return read_unchecked(choice).outcome is Outcome.UNVERIFIED


def _with_prefill(choice: Reply, prefill: str) -> Reply:
    """Some providers go on from a prefill, and others start anew."""
    if not prefill or choice.arguments:
        return choice
    joined = copy.copy(choice)
    joined.text = prefill + choice.text
    starts_anew = not read_reply(joined, ANY_JSON).understood and choice.text.lstrip().startswith(
        prefill.lstrip()[:2].rstrip()
    )
    return choice if starts_anew else joined
