"""The recording rules. Each reads raw series or the rules above it, and none its own output."""

from collections.abc import Iterator

from parsewatch._metrics import catalogue
from parsewatch._metrics.ledger import DEFAULT_OBJECTIVE
from parsewatch._monitoring import windows
from parsewatch._monitoring.gain import FIRST_SEEN, LAST_SEEN, OLD_SECONDS, Runs, name_of
from parsewatch._monitoring.promql import ALLOWED, ANSWERS, SUM, Rule, Scope, record

WINDOWS = tuple(windows.SECONDS)
INSTANCE_GAIN = "instance:parsewatch_counts:period"
EVALUATED = "rules:parsewatch_evaluated:time"
ITEMS_PER_CALL = "instance:parsewatch_items_per_call:ratio1h"

_BY_STEP = (
    *(catalogue.ANSWERS, catalogue.UNREADABLE, catalogue.NOTHING_KEPT, catalogue.FIELD_ERRORS, catalogue.REQUESTS),
    *(catalogue.AMPLIFIED, catalogue.RAISED_ON_SUCCESS, catalogue.STAGE_IN, catalogue.STAGE_OUT),
    *(catalogue.DECISIONS, catalogue.QUERIES, catalogue.CLEANED, catalogue.EMPTY_PARSES, catalogue.CALLS),
)
_BY_INSTANCE = (catalogue.ITEMS, catalogue.UNCOUNTED)


def _in_an_hour(counter: catalogue.Metric) -> str:
    gains = f'{INSTANCE_GAIN}{{counter="{name_of(counter)}"}}'
    return f"sum_over_time({windows.last_in_period(gains)}[1h:5m])"


# By instance, and of the calls that have an item count.
CALLS_IN_AN_HOUR = (
    f"(sum without (counter) ({_in_an_hour(catalogue.CALLS)} or -{_in_an_hour(catalogue.UNCOUNTED)}) > 0)"
)
ITEMS_IN_AN_HOUR = f"sum without (counter) ({_in_an_hour(catalogue.ITEMS)} or 0 * {_in_an_hour(catalogue.CALLS)})"


def rules(step: Scope) -> Iterator[Rule]:
    yield from _counts(step)
    yield from _expectations(step)
    yield from _blind_spots(step)
    yield from _ratios(step)
    yield from _yields(step)


def _counts(step: Scope) -> Iterator[Rule]:
    scope = step.plus("counter", *dict.fromkeys(label for counter in _BY_STEP for label in counter.labels))
    yield record(LAST_SEEN, Runs(step).set_aside(_BY_STEP + _BY_INSTANCE))
    yield record(FIRST_SEEN, Runs(step).history(_BY_STEP + _BY_INSTANCE))
    yield record(windows.PERIODS, windows.periods(scope, Runs(step).gain(_BY_STEP)))
    for window in WINDOWS:
        yield record(SUM, windows.window(window), window=window)


def _expectations(step: Scope) -> Iterator[Rule]:
    """Gathered by step before any long range is read, since a range over every instance's series is dear."""
    yield record("step:parsewatch_objective:min", f"min by ({step}) (last_over_time(parsewatch_objective[5m]))")
    yield record(
        ALLOWED,
        f"""
        clamp(1 - (step:parsewatch_objective:min or last_over_time(step:parsewatch_objective:min[26h:5m])), 1e-6, 1)
        # So that dropping the gauge by relabelling does not switch the page off.
        or on ({step}) {1 - DEFAULT_OBJECTIVE:g} * group by ({step}) ({SUM})""",
    )
    last_call = f"max by ({step}) (last_over_time(parsewatch_last_call_timestamp_seconds[5m]))"
    silence = "last_over_time(parsewatch_max_silence_seconds[5m])"
    started = f"0 * {silence} + ignoring (step) group_left () last_over_time(parsewatch_start_timestamp_seconds[5m])"
    yield record("step:parsewatch_last_call:max", last_call)
    yield record("step:parsewatch_start:min", f"min by ({step}) ({started})")
    yield record("step:parsewatch_max_silence:max", f"max by ({step}) ({silence})")
    job = Scope(step.labels[:-1]).plus("reason")
    incomplete = f"max by ({job}) (last_over_time(parsewatch_last_incomplete_timestamp_seconds[5m])) > 0"
    yield record("job:parsewatch_last_incomplete:max", incomplete)


def _blind_spots(step: Scope) -> Iterator[Rule]:
    start, pause = catalogue.START.name, f"max_over_time(idelta({EVALUATED}[26h])[2m:15s])"
    unseen = f"""time() * group by ({Scope(step.labels[:-1])}) (
    {Runs(step).uncounted()}
    # No rule ran for longer than the periods reach back, or for long enough to hide a restart or a first sight.
    or (last_over_time({start}[26h:5m]) or {start}) and on () {pause} > 600
    or changes({start}[15m]) > 0 and on () {pause} > 330
    or ({start} < time() - {OLD_SECONDS} unless last_over_time({start}[10m] offset 15m)) and on () {pause} > 120
)"""
    yield record(EVALUATED, "vector(time())")
    yield record("job:parsewatch_last_unseen:max", unseen)


def _ratios(step: Scope) -> Iterator[Rule]:
    def recent(scope: Scope, each_window: str, whole: str) -> str:
        return scope.recent(each_window, whole, 100, WINDOWS[:3])

    known, decisions, stage_in = f'{ANSWERS}, understood=~"true|false"', 'counter="decisions"', 'counter="stage_in"'
    understood = step.share(f'{ANSWERS}, understood="true"', known, "WINDOW")
    is_mostly_known = f"{recent(step, step.share(known, ANSWERS, 'WINDOW'), ANSWERS)} >= 0.5"
    yield record("step:parsewatch_understood:ratio", f"{recent(step, understood, ANSWERS)}\nand {is_mostly_known}")
    yield record(
        "step:parsewatch_speak:ratio", recent(step, step.share('decision="spoke"', decisions, "WINDOW"), decisions)
    )
    stage = step.plus("stage")
    yield record(
        "stage:parsewatch_kept:ratio", recent(stage, stage.share('counter="stage_out"', stage_in, "WINDOW"), stage_in)
    )

    # Over the whole life of each process that was seen in the last 6 hours, since "never matched" needs a long memory.
    tries, matches = (
        f"sum by ({step}, rule) ({name} or last_over_time({name}[6h:10m]))"
        for name in (catalogue.RULE_TRIES.name, catalogue.RULE_MATCHES.name)
    )
    yield record("rule:parsewatch_rule_tries:sum", f"{tries} > 0")
    yield record("rule:parsewatch_rule_match:ratio", f"{matches} / rule:parsewatch_rule_tries:sum")
    # For graphs. The alert counts flat queries instead: an interpolated median is too coarse for its margin.
    buckets = f"sum by ({step}, le) (rate(parsewatch_distance_spread_bucket[1h:5m]))"
    yield record("step:parsewatch_distance_spread:median1h", f"histogram_quantile(0.5, {buckets}) >= 0")


def _yields(step: Scope) -> Iterator[Rule]:
    """The only rules that keep a series for each instance, and only for steps that count items."""
    instance = step.plus("instance", "shard")
    gain = Runs(step).gain((catalogue.CALLS, *_BY_INSTANCE), 'result!~"raised|cancelled"')
    has_items = f"on ({instance}) last_over_time({catalogue.ITEMS.name}[5m])"
    yield record(INSTANCE_GAIN, f"sum by ({instance}, counter) {gain} and {has_items}")
    yield record(ITEMS_PER_CALL, f"{ITEMS_IN_AN_HOUR} / {CALLS_IN_AN_HOUR}")
