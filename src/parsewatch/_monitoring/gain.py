"""What the counters gained in a period, from their raw samples. The clock is cut into periods of five minutes.

`increase()` will not do: it misses a series' first value, a restart from 1 to 1, and a batch job that pushes 3 and
then 3 again. So counts are labelled with the start time of their run, and compared with what it held a period earlier.
"""

from collections.abc import Sequence

from parsewatch._metrics.catalogue import LAST_UNREADABLE, METRICS, OBJECTIVE, PREFIX, START, Metric

LAST_SEEN = "instance:parsewatch_counts:last_seen"

_OWN_LABELS = sorted({label for metric in METRICS if metric.kind == "counter" for label in metric.labels})
_SAME_RUN = f"ignoring (counter, {', '.join(_OWN_LABELS)})"
_SAME_PROCESS = _SAME_RUN.replace("(", "(started, ")
_START_TIME = 'counter="start"'
# The end of the period before, also where one ends just now.
_EARLIER = " offset 1ms"


def gain(counters: Sequence[Metric], where: str = "") -> str:
    """Since the period began. The label `counter` names the counter."""
    recalled = f'counter=~"{"|".join(map(name_of, counters))}"{where and ", "}{where}'
    sampled = _counts(counters, where, "5m")
    return f"""(sum without (term) (
    {sampled}
    or {_recalled(recalled, "5m")}
    or label_replace(-1 * {_before(sampled, recalled)}, "term", "before", "", "")
) > 0
# A series with nothing before began at zero, if we know what its run held then, or if the run is news.
and {_SAME_RUN} (
    {_before(_runs(_only_start("5m")), _START_TIME)}
    or ({_is_news()}) unless {_SAME_RUN} {_is_set_aside(_EARLIER)}
))"""


def over_periods(expr: str, count: int) -> str:
    """A subquery at the ends of the last periods. That of the present one lies ahead."""
    return f"({expr})[{5 * count}m:5m] offset -4m59s999ms"


def lately(counter: Metric, by: str, where: str) -> str:
    """In this period and the one before."""
    return f"sum_over_time({over_periods(f'sum by ({by}) {gain([counter], where)}', 2)})"


def set_aside(counters: Sequence[Metric]) -> str:
    """The last counts of a run that the raw series will not give: another has its name, or it has gone for a while."""
    start = _only_start("15s")
    return f"""
last_over_time((
    {_counts(counters, "", "15s")}
    or label_replace(({start}) * ignoring (started) group_left (started) {_runs(start)}, "counter", "start", "", "")
)[6m:15s])
unless {_SAME_PROCESS} ({_only_start("6m")} and last_over_time({START.name}[150s]))"""


def uncounted() -> str:
    """The processes whose gain cannot be told."""
    run = _runs(_only_start("5m"))
    return f"""
    # It is back, and no rule ran in time to set its last counts aside.
    {run} and {_is_set_aside(_EARLIER)} == 0 unless {_SAME_RUN} {_before(run, _START_TIME)}
    # Relabelling drops its start time.
    or {OBJECTIVE.name} and {OBJECTIVE.name} offset 1m unless ignoring (step) last_over_time({START.name}[10m])"""


def name_of(counter: Metric) -> str:
    return counter.family.removeprefix(PREFIX)


def _counts(counters: Sequence[Metric], where: str, span: str) -> str:
    """Those that are not zero, of each process that had one run in that span."""
    series = f'{{__name__=~"{PREFIX}({"|".join(map(name_of, counters))})_total"{where and ", "}{where}}}'
    return f"""label_replace(last_over_time({series}[{span}]) > 0, "counter", "$1", "__name__", "{PREFIX}(.*)_total")
    * {_SAME_PROCESS} group_left (started) {_runs(_only_start(span))}"""


def _before(sampled: str, recalled: str) -> str:
    """Prometheus may have been down, so raw samples are looked for further back. A day of them would be too dear."""
    return f"""last_over_time((
    {sampled}
    or {_recalled(recalled, "27h")} and {_SAME_RUN} {_is_set_aside()} == 1
)[15m:5m]{_EARLIER})"""


def _is_news() -> str:
    """An old process that we see for the first time brings old counts, unless it is a long job that just reported."""
    start, hour_ago = f"last_over_time({START.name}[5m])", "time() - 3600"
    latest = f"""
    {start} > {hour_ago}
    or {start} > time() - 12 * 3600 and ignoring (step) last_over_time({LAST_UNREADABLE.name}[5m]) > {hour_ago}
    or {start} and last_over_time(push_time_seconds[5m]) > {hour_ago}
"""
    return f"{_runs(latest)}\nor {_recalled(_START_TIME, '5m')} > {hour_ago}"


def _is_set_aside(offset: str = "") -> str:
    """1 if a run's latest counts are, 0 if they are not, and absent if it was not seen in a day."""
    return f"""last_over_time((
    0 * {_runs(_only_start("5m"))}
    or group without (counter) ({_recalled(_START_TIME, "5m")})
)[26h:5m]{offset})"""


def _recalled(which: str, span: str) -> str:
    """The addition drops the record's name."""
    return f"last_over_time({LAST_SEEN}{{{which}}}[{span}]) + 0"


def _runs(start_times: str) -> str:
    return f'count_values without () ("started", {start_times})'


def _only_start(span: str) -> str:
    return f"min_over_time({START.name}[{span}]) == max_over_time({START.name}[{span}])"
