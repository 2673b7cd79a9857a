"""The summary's sentences, the same on a terminal and on the page."""

from typing import Literal, NamedTuple

from parsewatch._report.advice import FOR_EMPTY_PARSES, FOR_UNCHECKED
from parsewatch._report.step import Cause, Step
from parsewatch._report.summary import Summary

Tone = Literal["bad", "unsure", "good", "quiet"]

_MOST_LISTED = 5


class Verdict(NamedTuple):
    tone: Tone
    words: str


def verdict(step: Step) -> Verdict:
    if step.is_over:
        return Verdict("bad", "losing answers")
    if step.is_at_risk:
        return Verdict("unsure", "waiting for retries")
    if 2 * step.results["raised"] > step.results.total():
        return Verdict("unsure", "most calls raise")
    if 2 * step.empty_parses > step.results.total():
        return Verdict("unsure", "most calls return nothing")
    if not step.answers:
        return Verdict("quiet", "no answers")
    return Verdict("unsure", "not checked") if step.understood_ratio is None else Verdict("good", "within objective")


def headline(summary: Summary) -> str:
    if not (answers := summary.total("answers")):
        return "No answer was seen."
    emptied, unchecked = summary.total("nothing_kept"), summary.total("unchecked")
    parts = [f"{summary.total('lost'):,} of {many(answers, 'answer')} lost"]
    parts += [f"nothing kept of {emptied:,} more"] * bool(emptied)
    parts += [f"{summary.total('waiting'):,} waiting for a retry"] * bool(summary.total("waiting"))
    parts += [f"{unchecked:,} not checked"] * bool(unchecked)
    return "; ".join(parts) + "."


def counts(step: Step) -> str:
    parts = [many(step.answers, "answer"), f"{step.lost:,} lost", f"{step.recovered:,} recovered"]
    parts += [f"{step.waiting:,} waiting for a retry"] * bool(step.waiting)
    parts += [f"{step.nothing_kept:,} with nothing kept"] * bool(step.nothing_kept)
    return ", ".join(parts if step.answers else parts[:1])


def calls(step: Step) -> str | None:
    ended = [f"{step.results[result]:,} {result}" for result in ("raised", "cancelled") if step.results[result]]
    return f"Of {many(step.results.total(), 'call')}, {' and '.join(ended)}." if ended else None


def understood(step: Step) -> str | None:
    if (ratio := step.understood_ratio) is None:
        return None
    among = f" of the {step.answers - step.unchecked:,} checked were" * bool(step.unchecked)
    return f"{percent(ratio)}{among} understood, against an objective of {100 * step.objective:g}%"


def other_causes(step: Step) -> str | None:
    rest = step.with_verdict(False) + step.nothing_kept - sum(each.answers for each in step.causes)
    return f"and {rest:,} with other causes" if rest else None


def origin(cause: Cause) -> str:
    labels = {"at the stage": cause.stage, "model": cause.model, "prompt": cause.prompt_version}
    return ", ".join(f"{name} {value}" for name, value in labels.items() if value)


def failing_fields(step: Step) -> str | None:
    fields = [
        f"{name} ({error} error, {many(count, 'time')})" for (name, error), count in step.field_errors.most_common(3)
    ]
    return f"Failing fields: {', '.join(fields).replace('(root)', 'the whole value')}." if fields else None


def unchecked(step: Step) -> str | None:
    said = f"The content of {many(step.unchecked, 'answer')} was not checked. {FOR_UNCHECKED}"
    return said if step.unchecked else None


def stage(step: Step, name: str) -> str:
    return f"Stage {name} kept {step.stage_out[name]:,.0f} of {step.stage_in[name]:,.0f}."


def quiet_signals(step: Step) -> list[str]:
    said = []
    if decided := step.decisions.total():
        low, high = (percent(step.speak_band.get(bound, 0)) for bound in ("low", "high"))
        expected = f", where {low} to {high} is expected" * bool(step.speak_band)
        said.append(
            f"It spoke in {percent(step.decisions['spoke'] / decided)} of {many(decided, 'decision')}{expected}."
        )
    if step.rule_tries:
        dead = step.dead_rules
        more = f" and {len(dead) - _MOST_LISTED:,} more" * (len(dead) > _MOST_LISTED)
        fate = f"it never matched {', '.join(dead[:_MOST_LISTED])}{more}" if dead else "each has matched"
        said.append(f"Of {many(len(step.rule_tries), 'rule')}, {fate}.")
    if measured := step.measured_queries:
        flat, spread = percent(step.queries["flat"] / measured), step.spread_sum / measured
        said.append(f"Distances were flat in {flat} of {measured:,} queries; their mean spread is {spread:.3f}.")
    if step.empty_parses:
        said.append(f"{many(step.empty_parses, 'call')} returned nothing of another step's answer. {FOR_EMPTY_PARSES}")
    if step.cleaned:
        said.append(f"display() had to clean {many(step.cleaned, 'value')}.")
    return said


def incomplete(summary: Summary) -> str | None:
    reasons = ", ".join(summary.incomplete)
    return f"These counts are incomplete: {reasons}. The lines on stderr or in the log say more." if reasons else None


def percent(ratio: float) -> str:
    # Rounding must not turn "nearly all" into "all".
    return f"{min(ratio, 0.999) if ratio < 1 else ratio:.1%}"


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
