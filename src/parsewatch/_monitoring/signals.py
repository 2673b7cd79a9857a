"""The tickets for everything but lost answers."""

from collections.abc import Callable, Iterator

from parsewatch._monitoring.promql import ANSWERS, CALLS, Rule, Scope
from parsewatch._monitoring.recording import CALLS_IN_AN_HOUR, ITEMS_IN_AN_HOUR, ITEMS_PER_CALL
from parsewatch._monitoring.verdicts import Share, Verdict, beyond_chance, standing
from parsewatch._monitoring.wording import PERCENT, STEP, Alerts

InWindow = Callable[[str], str]

_LOW_YIELD = f"Step {STEP} yields less than it should."
_RETRIES = f"Retries multiply the requests of step {STEP}."
_EMPTY = f'{ANSWERS}, outcome=~"empty_result|unexplained_empty"'


def rules(alerts: Alerts) -> Iterator[Rule]:
    for each in (
        _entries,
        _empty_results,
        _items,
        _speaking,
        _rules_and_distances,
        _calls,
        _display,
        _silence,
        _itself,
    ):
        yield from each(alerts)


def _over(name: str, share: InWindow, trials: InWindow, limit: str, also: str = "") -> Verdict:
    """Trouble is a share that lies over its limit by more than chance explains."""

    def is_over(window: str) -> str:
        return (
            f"{beyond_chance(share(window), trials(window), limit, 4)}\n  and {share(window)} * {trials(window)} >= 5"
        )

    trouble = f"(\n{is_over('30m')}\nor {is_over('3h')}\n) and {share('30m')} > {limit}{also}"
    is_clearly_under = beyond_chance(f"(1 - {share('30m')})", trials("30m"), f"(1 - {limit})", 2)
    return Verdict(name, trouble, f"{share('3h')} <= {limit}\nor {is_clearly_under}")


def _ticket(
    alerts: Alerts, name: str, verdicts: list[Verdict], summary: str, said: str, **labels: str
) -> Iterator[Rule]:
    yield from (verdict.rule() for verdict in verdicts)
    # Longer than a day, so that a nightly job's ticket stays open until its next run.
    yield alerts.rule(name, standing(verdicts, "26h:5m"), summary, said, **labels) | {"for": "5m"}


def _too_many(step: Scope, name: str, part: str, whole: str, limit: object, also: str = "") -> list[Verdict]:
    share = Share(step, part, whole)
    return [_over(name, share.of, share.all, str(limit), also)]


def _band(scope: Scope, gauge: str) -> tuple[str, str]:
    return (
        f'min by ({scope}) (last_over_time({gauge}{{bound="low"}}[3h:5m]) or {gauge}{{bound="low"}})',
        f'max by ({scope}) (last_over_time({gauge}{{bound="high"}}[3h:5m]) or {gauge}{{bound="high"}})',
    )


def _entries(alerts: Alerts) -> Iterator[Rule]:
    step = alerts.step
    kept = Share(step.plus("stage"), 'counter="stage_out"', 'counter="stage_in"')
    low, high = _band(kept.scope, "parsewatch_expected_kept")

    def trials(window: str) -> str:
        """Entries are dropped by the answer, so a thousand from ten answers prove no more than ten."""
        calls = f"({step.count(ANSWERS, window)} or {step.count(CALLS, window)})"
        return (
            f"(0 * {kept.all(window)} + on ({step}) group_left () {calls} < {kept.all(window)} or {kept.all(window)})"
        )

    # With no band, validation and the parser may drop 5%, and any other stage all but everything.
    ours = kept.scope.count('counter="stage_in", stage=~"validation|parser"', "3h")
    may_drop = f"(1 - {low} or 0 * {ours} + 0.05)"
    unbanded = f"unless {may_drop}"
    dropping = [
        _over("dropped", lambda window: f"(1 - {kept.of(window)})", trials, may_drop),
        Verdict(
            "dropped_all",
            f"1 - {kept.of('3h')} == 1 and {kept.all('3h')} >= 50 and {trials('3h')} >= 20 {unbanded}",
            kept.bad("3h"),
        ),
    ]
    stage = f"Stage {{{{ $labels.stage }}}} of step {STEP}"
    summary = f"A stage of step {STEP} keeps less, or more, than it should."
    yield from _ticket(alerts, "EntriesDropped", dropping, summary, f"{stage} drops {PERCENT} of its input.")
    keeping = [_over("kept", kept.of, trials, high)]
    said = f"{stage} keeps {PERCENT} of its input, more than it declares."
    yield from _ticket(alerts, "EntriesDropped", keeping, summary, said, reason="keeps_too_much")


def _empty_results(alerts: Alerts) -> Iterator[Rule]:
    step = alerts.step
    empty = Share(step, _EMPTY, ANSWERS)
    # 35 points above the step's own last day, so that one whose results are often empty is left alone.
    before = f"({empty.all('26h')} - {empty.all('30m')} >= 50)"
    usual = f"(({empty.bad('26h')} - {empty.bad('30m')} or {empty.bad('26h')} or 0 * {before}) / {before})"
    jumped = _too_many(step, "empty", _EMPTY, ANSWERS, f"({usual} + 0.35)")
    said = f"{PERCENT} of the results of step {STEP} are empty, far more than over the last day."
    yield from _ticket(alerts, "LowYield", jumped, _LOW_YIELD, said, reason="empty_results_jumped")
    unexplained = _too_many(step, "unexplained", 'outcome="unexplained_empty"', CALLS, 0.5)
    unexplained += _too_many(step, "empty_parses", 'counter="empty_parses"', CALLS, 0.5)
    said = f"{PERCENT} of the calls of step {STEP} return nothing, and no answer was seen that explains it."
    yield from _ticket(alerts, "LowYield", unexplained, _LOW_YIELD, said, reason="unexplained_empty")


def _items(alerts: Alerts) -> Iterator[Rule]:
    step, calls, items = alerts.step, CALLS_IN_AN_HOUR, ITEMS_IN_AN_HOUR

    def falls_short(each_call: str, calls: str, least: str) -> str:
        return f"1 - {each_call} / {least} > 3 / sqrt({least} * ({calls} >= 10))"

    # The upper quartile stands for the healthy siblings, even when three of five are not.
    half = f"(0 * {ITEMS_PER_CALL} + on ({step}) group_left () quantile by ({step}) (0.75, {ITEMS_PER_CALL}) / 2)"
    where = "{{ $labels.instance }}{{ with $labels.shard }} ({{ . }}){{ end }}"
    said = f"On {where}, step {STEP} yields under half as many items a call as its siblings do."
    lagging = alerts.rule(
        "LowYield", falls_short(ITEMS_PER_CALL, calls, half), _LOW_YIELD, said, reason="below_siblings"
    )
    # With no verdict, which would be one more series for every instance.
    yield lagging | {"for": "5m", "keep_firing_for": "3h"}

    every_call = f"sum by ({step}) ({calls})"
    mean = f"(sum by ({step}) ({items}) / {every_call})"
    expected = f"min by ({step}) (parsewatch_expected_items or last_over_time(parsewatch_expected_items[1h:5m]))"
    verdict = Verdict(
        "few_items", falls_short(mean, every_call, expected), f"{mean} >= {expected} and {every_call} >= 10"
    )
    said = f"Step {STEP} yields {PERCENT} fewer items a call than its expect_items."
    yield from _ticket(alerts, "LowYield", [verdict], _LOW_YIELD, said, reason="below_expectation")


def _speaking(alerts: Alerts) -> Iterator[Rule]:
    low, high = _band(alerts.step, "parsewatch_expected_speak")
    for decision, limit, verb in (("spoke", high, "speaks"), ("silent", f"(1 - {low})", "stays silent")):
        verdicts = _too_many(alerts.step, decision, f'decision="{decision}"', 'counter="decisions"', limit)
        said = f"Step {STEP} {verb} in {PERCENT} of its decisions, outside its expect_speak band."
        summary = f"Step {STEP} speaks too often or too seldom."
        yield from _ticket(alerts, "SpeakRateOff", verdicts, summary, said, decision=decision)


def _rules_and_distances(alerts: Alerts) -> Iterator[Rule]:
    step = alerts.step
    # After 500 tries, a rule that matches 1% of its inputs has matched, 99 times in 100.
    never, tried = "rule:parsewatch_rule_match:ratio == 0", f"count by ({step}) (rule:parsewatch_rule_tries:sum)"
    dead = f"count by ({step}) ({never} and rule:parsewatch_rule_tries:sum >= 500) / {tried} > 0.5"
    alive = f"count by ({step}) (rule:parsewatch_rule_match:ratio > 0) / {tried} >= 0.5"
    said = f"{PERCENT} of the rules of step {STEP} were tried at least 500 times and never matched."
    yield from _ticket(
        alerts, "DeadRules", [Verdict("dead", dead, alive)], f"Most rules of step {STEP} never match.", said
    )
    flat = _too_many(step, "flat", 'spread="flat"', 'spread=~"flat|ok"', 0.5)
    said = f"In {PERCENT} of the queries of step {STEP}, the tenth result is almost as near as the first."
    yield from _ticket(alerts, "FlatDistances", flat, f"The retrieval distances of step {STEP} carry no signal.", said)


def _calls(alerts: Alerts) -> Iterator[Rule]:
    step = alerts.step

    def keeps_happening(name: str, part: str, whole: str, limit: float) -> list[Verdict]:
        """Not the one burst that a provider's blip or a shutdown causes."""
        periods = f"count_over_time({step.count(part, '5m')}[3h:5m])"
        return _too_many(step, name, part, whole, limit, f" and {periods} >= 3")

    amplified = keeps_happening("amplified", 'counter="amplified_calls"', CALLS, 0.05)
    said = f"{PERCENT} of the calls of step {STEP} take more attempts than max_attempts allows."
    yield from _ticket(alerts, "RetryAmplification", amplified, _RETRIES, said, reason="too_many_attempts")
    retried = _too_many(step, "retried", 'recovered="true"', ANSWERS, 0.25)
    said = f"{PERCENT} of the answers of step {STEP} were unreadable and needed a retry."
    yield from _ticket(alerts, "RetryAmplification", retried, _RETRIES, said, reason="many_retries")
    failing = _too_many(step, "raised", 'counter="raised_after_understood"', CALLS, 0.05)
    said = f"{PERCENT} of the calls of step {STEP} raise after an understood answer."
    yield from _ticket(alerts, "FailingOnSuccess", failing, f"Step {STEP} raises on answers that it understood.", said)
    cancelled = keeps_happening("cancelled", 'result="cancelled"', CALLS, 0.25)
    said = f"{PERCENT} of the calls of step {STEP} are cancelled."
    yield from _ticket(alerts, "CallsCancelled", cancelled, f"The calls of step {STEP} keep being cancelled.", said)


def _display(alerts: Alerts) -> Iterator[Rule]:
    in_a_day = alerts.step.count('counter="display_cleaned"', "26h")
    said = f"In the last day, display() in step {STEP} had to clean {{{{ $value }}}} value(s)."
    summary = f"Step {STEP} was about to show raw data to a person."
    yield alerts.rule("RawValueShown", in_a_day, summary, said)


def _silence(alerts: Alerts) -> Iterator[Rule]:
    # A step that was never called is silent since its job first started. A vanished job is forgotten after 8 days.
    now, ever = "step:parsewatch_last_call:max", "max_over_time(step:parsewatch_last_call:max[8d:5m])"
    expr = f"""
time() - (
  {now} > {ever} or {ever} or {now}
  or min_over_time(step:parsewatch_start:min[8d:5m]) or step:parsewatch_start:min
) > (step:parsewatch_max_silence:max or last_over_time(step:parsewatch_max_silence:max[8d:5m]))"""
    said = f"Step {STEP} has not finished a call for {{{{ $value | humanizeDuration }}}}."
    yield alerts.rule("StepSilent", expr, f"Step {STEP} has gone quiet.", said)


def _itself(alerts: Alerts) -> Iterator[Rule]:
    start = "parsewatch_start_timestamp_seconds[1h]"
    expr = f"""
max by ({Scope(alerts.step.labels[:-1]).plus("reason")}) (
  max_over_time(job:parsewatch_last_incomplete:max[6h]) > time() - 6 * 3600
  or label_replace(max_over_time(job:parsewatch_last_unseen:max[6h]), "reason", "unseen_time", "", "")
  # A start time that keeps going backwards means several processes behind one target.
  or label_replace(max_over_time({start}) and resets({start}) >= 2, "reason", "unseen_process", "", "")
)"""
    said = (
        "parsewatch dropped something ({{ $labels.reason }}) at or after {{ $value | humanizeTimestamp }}. "
        "Look for the log line parsewatch.counts_incomplete, or for that reason in the runbook."
    )
    yield alerts.rule("CountsIncomplete", expr, "parsewatch's own counts are incomplete.", said)
