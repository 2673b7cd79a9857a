"""The alerts on lost answers: two pages for harm now, and two tickets for a slow loss and for a bad version."""

from collections.abc import Iterator

from parsewatch._monitoring.promql import ANSWERS, LOST, NOTHING_KEPT, SUM, UNREADABLE, Rule, Scope
from parsewatch._monitoring.verdicts import Share, Verdict, beyond_chance, standing, times
from parsewatch._monitoring.wording import STEP, Alerts, counted, first_thing_to_do, top

# A parser can fail on an answer that was already counted as unverified.
_MAY_HOLD_ENTRIES = f'{ANSWERS}, outcome=~"ok|repaired|all_candidates_invalid|unverified"'
_FEWEST_FOR_A_PAGE = 5
# The shorter the window, the more chances noise has in a month, and the further it reaches among few answers.
_SIGMAS = {"5m": 7, "30m": 7, "3h": 5}
_WINDOWS = tuple(_SIGMAS)
_CAUSES = top(
    "Top causes",
    UNREADABLE,
    "outcome, model, prompt_version",
    "{{ .Labels.outcome }} (model {{ .Labels.model }}"
    '{{ if ne .Labels.prompt_version "unknown" }}, prompt {{ .Labels.prompt_version }}{{ end }})',
) + first_thing_to_do(UNREADABLE)


def rules(alerts: Alerts) -> Iterator[Rule]:
    yield from _unreadable(alerts)
    yield from _nothing_kept(alerts)
    yield from _over_budget(alerts)
    yield from _bad_version(alerts)


def _unreadable(alerts: Alerts) -> Iterator[Rule]:
    lost, allowed = Share(alerts.step, LOST, ANSWERS), alerts.step.allowed
    limits = {"5m": times(8, allowed), "30m": times(4, allowed), "3h": times(2.5, allowed)}
    raw = 'parsewatch_unreadable_answers_total{recovered="false"}'
    harm = _harm("lost", lost, raw, limits, times(1.5, allowed))
    yield harm.rule()
    yield alerts.rule(
        "UnreadableAnswers",
        _standing(harm, lost),
        f"Step {STEP} cannot read its model's answers.",
        counted(lost, _WINDOWS, f"answers of step {STEP} were lost", _CAUSES),
        severity="critical",
    )


def _nothing_kept(alerts: Alerts) -> Iterator[Rule]:
    """A function may filter on purpose, so a smaller share is left to ParsewatchEntriesDropped."""
    emptied = Share(alerts.step, NOTHING_KEPT, _MAY_HOLD_ENTRIES)
    harm = _harm("nothing_kept", emptied, "parsewatch_nothing_kept_total", dict.fromkeys(_WINDOWS, "0.4"), "0.25")
    stages = top("By stage", NOTHING_KEPT, "stage", "at {{ .Labels.stage }}")
    advice = (
        " First: for validation, fix the failing field on the dashboard; for your parser, look for a new fence or key."
    )
    yield harm.rule()
    yield alerts.rule(
        "NothingKept",
        _standing(harm, emptied),
        f"Step {STEP} reads its model's answers and keeps nothing of them.",
        counted(emptied, _WINDOWS, f"readable answers of step {STEP} gave nothing", stages + advice),
        severity="critical",
    )


def _standing(harm: Verdict, share: Share) -> str:
    """In thin traffic, days can pass with no evidence either way."""
    return f"{standing([harm], '6d')} and on ({share.scope}) {share.all('26h')}"


def _enough(step: Scope) -> str:
    """So many answers that the objective allows one loss among them."""
    return f"clamp_min(1 / {step.allowed}, 20)"


def _harm(name: str, share: Share, raw: str, limits: dict[str, str], healthy: str) -> Verdict:
    """`raw` is the counter of the bad answers. `limits` are the shares that page; `healthy` ends a page."""
    return Verdict(name, _trouble(share, raw, limits, healthy), _health(share, healthy))


def _trouble(share: Share, raw: str, limits: dict[str, str], healthy: str) -> str:
    step, windows, allowed, enough = share.scope, _WINDOWS, share.scope.allowed, _enough(share.scope)

    def harm(window: str) -> str:
        return f"""{beyond_chance(share.of(window), share.all(window), allowed, _SIGMAS[window])}
        > {limits[window]} and {share.bad(window)} >= {_FEWEST_FOR_A_PAGE}"""

    def in_last(span: str, series: str) -> str:
        """It misses a new series, which is safe: it only ever holds a page back."""
        return f"sum by ({step}) ({series} - {series} offset {span} >= 0)"

    recent_bad = step.recent(f"({share.bad('WINDOW')} or 0 * {share.all('WINDOW')})", share.whole, enough, windows)
    bad_gain, all_gain = (f'{SUM}{{{each}, window="5m"}}' for each in (share.part, share.whole))
    worst_burst = f"max_over_time(sum by ({step}) ({bad_gain})[30m:1m])"
    answers = "parsewatch_answers_total"
    is_answered, was_answered = (in_last(span, f'{answers}{{understood="true"}}') + " > 0" for span in ("1m", "2m"))
    worst_minute = f"max_over_time({in_last('75s', raw)}[5m:15s])"
    return f"""
    # Harm that chance does not explain: in the last five minutes, unless nearly all in one and answers have come since,
    ({harm("5m")}
    unless ({share.bad("5m")} - {worst_minute} <= 2 + {share.all("5m")} * 1.5 * {allowed} and {was_answered})
    # or for longer, unless that is the echo of an incident that is over, or of one burst in traffic that goes on.
    or ({harm("30m")}
    or {harm("3h")})
    and {share.recent(enough, *windows)} > {limits["3h"]}
    and {recent_bad} >= {_FEWEST_FOR_A_PAGE} and {share.bad("5m")}
    unless ({share.bad("3h")} - {worst_burst} < 3 and {is_answered}))
    # It is no blip: it was there two minutes ago, and the last minute was not well.
    and sum by ({step}) ({bad_gain} offset 2m) / sum by ({step}) ({all_gain} offset 2m) > {healthy}
    unless ({is_answered} and {in_last("1m", raw)} / {in_last("1m", answers)} <= {healthy})"""


def _health(share: Share, healthy: str) -> str:
    is_busy = f"{share.all('30m')} >= 1.5 * {_enough(share.scope)}"

    def worst(window: str, span: str, fewest: int = 1) -> str:
        return f"max_over_time((({share.bad(window)} >= {fewest}) / {share.all(window)})[{span}])"

    has_dropped = beyond_chance(f"1 - {share.of('30m')}", share.all("30m"), f"(1 - {worst('30m', '3h:5m')})", 7)
    return f"""
    # A steady loss has its lucky spells. So health has to last, or to follow something far worse.
    ({share.of("30m")} <= {healthy} and {is_busy}
      and ({share.of("3h")} <= {healthy}
      or {has_dropped}
      or {worst("5m", "3h:2m", 6)} >= 0.9)
    or {share.of("3h")} <= {healthy} / 3
      and ({share.of("26h")} <= {healthy}
      or {worst("3h", "26h:20m", 10)} >= 0.6
      or {worst("3h", "26h:20m", _FEWEST_FOR_A_PAGE)} >= 0.9)
      unless {is_busy}
    # No more answers come.
    or 0 * {share.all("26h")} unless {share.all("3h")})
    # A longer window hides a loss that has just begun.
    unless ({share.of("5m")} > {healthy} and {share.bad("5m")} >= 3)"""


def _over_budget(alerts: Alerts) -> Iterator[Rule]:
    lost, allowed = Share(alerts.step, LOST, ANSWERS), alerts.step.allowed
    day = lost.of("26h")
    # Significant against half the allowance, since a share just over the whole would take weeks to prove.
    trouble = f"""
{beyond_chance(day, lost.all("26h"), f"({allowed} / 2)", 5)}
  > {allowed} and ({lost.bad("26h")} >= 2 or {allowed} <= 1e-6)
and {lost.bad("30m")}"""
    health = f"""
{day} <= 0.8 * {allowed}
# A job's next run was clean.
or ({lost.all("3h")} >= {lost.all("26h")} / 2 unless {lost.bad("3h")})"""
    verdict = Verdict("over_budget", trouble, health)
    yield verdict.rule()
    yield alerts.rule(
        "AnswerLost",
        standing([verdict], "8d:5m"),
        f"Step {STEP} loses more answers than its objective allows.",
        counted(lost, ("26h",), f"answers of step {STEP} were lost", _CAUSES),
    ) | {"for": "4m"}  # So that a page, which mutes it, comes first.


def _bad_version(alerts: Alerts) -> Iterator[Rule]:
    step, allowed = alerts.step, alerts.step.allowed
    own = Share(step.plus("model", "prompt_version"), UNREADABLE, ANSWERS)
    to_step = f"on ({step}) group_left ()"

    def compared(window: str) -> tuple[str, str]:
        """The siblings' answers, and their unreadable share or what the objective allows. Few prove little."""
        everyone = Share(step, UNREADABLE, ANSWERS)
        others = f"(-{own.all(window)} + {to_step} {everyone.all(window)})"
        theirs = f"((-{own.bad(window)} + {to_step} {everyone.bad(window)} + 4) / {others})"
        return others, f"({theirs} > {to_step} {allowed} or 0 * {others} + {to_step} {allowed})"

    def is_worse(window: str) -> str:
        others, usual = compared(window)
        return f"""({beyond_chance(own.of(window), own.all(window), usual, 6)}
  > {times(4, usual)} and {own.bad(window)} >= 5 and {others} >= 20)"""

    named = step.plus("prompt_version")
    nameless = own.scope.count(f'{ANSWERS}, model="unknown"', "3h")
    with_a_model = named.count(f'{ANSWERS}, model!="unknown"', "3h")
    trouble = f"""
    ({is_worse("30m")}
    or {is_worse("3h")})
    and {own.of("30m")} > {to_step} ({times(4, allowed)})
    # A request that brought no answer names no model, and is no version of its own.
    unless ({nameless} and on ({named}) {with_a_model})"""
    health = f"{own.recent(40, '30m', '3h')} <= {to_step} ({times(2, allowed)})"
    verdict = Verdict("bad_version", trouble, health)
    version = "model {{ $labels.model }}, prompt {{ $labels.prompt_version }}"
    said = f"answers of step {STEP} from {version} were unreadable"
    advice = " Its siblings do far better. First: roll it back."
    yield verdict.rule()
    yield alerts.rule(
        "BadVersion",
        standing([verdict], "3h"),
        f"One model or prompt version of step {STEP} is far worse than the others.",
        counted(own, ("30m", "3h"), said, top("Top causes", UNREADABLE, "outcome", "{{ .Labels.outcome }}") + advice),
    )
