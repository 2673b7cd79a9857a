"""What the counters gained in a period, from their raw samples. The clock is cut into periods of five minutes.

`increase()` will not do: it misses a series' first value, a restart from 1 to 1, and a batch job that pushes 3 and
then 3 again. So counts are labelled with their run, and compared with what that run held a period earlier.
"""

from collections.abc import Sequence

from parsewatch._metrics.catalogue import ANSWERS, LAST_UNREADABLE, METRICS, PREFIX, START, Metric
from parsewatch._monitoring.promql import Scope

FIRST_SEEN = "instance:parsewatch_counts:first_seen"
LAST_SEEN = "instance:parsewatch_counts:last_seen"

_LABELS = sorted({label for metric in METRICS if metric.kind == "counter" for label in metric.labels})
# Prometheus renames one of ours where the target has a label of that name.
_SERIES = Scope(("of_run", "counter", *_LABELS, *(f"exported_{label}" for label in _LABELS)))
_SAME_TARGET = f"ignoring ({_SERIES})"
_START_TIME = 'counter="start"'
# The end of the period before, also where one ends just now.
_EARLIER = " offset 1ms"
# A run that is news at first sight has to stay so until the period ends, so `gain` allows five minutes more.
OLD_SECONDS = 3600


class Runs:
    """A run is named by its start time and these few labels, so it stays one run if others are added or change."""

    def __init__(self, step: Scope) -> None:
        self._process = Scope(step.labels[:-1]).plus("instance", "shard")

    def gain(self, counters: Sequence[Metric], where: str = "") -> str:
        """Since the period began. The label `counter` names the counter."""
        recalled = f'counter=~"{"|".join(map(name_of, counters))}"{where and ", "}{where}'
        run = self._named(_only_start("5m"))
        sampled = self._counts(counters, where, "5m", run)
        return f"""((sum without (term) (
    max by ({_SERIES}) (
    {sampled}
    or {_recalled(recalled, "5m")}
    )
    or label_replace(-1 * max by ({_SERIES}) (
    {self._before(sampled, recalled)}
    or {_history(recalled)}
    ), "term", "before", "", "")
) > 0)
* on (of_run) group_left ({self._process}) group by (of_run, {self._process}) (
    ({run} or on (of_run) {_recalled(_START_TIME, "5m")})
    # A series with nothing before began at zero, if we know what its run held then, or if the run is news.
    and on (of_run) (
    {self._before(run, _START_TIME)}
    or {_history(_START_TIME)}
    or ({self._news(OLD_SECONDS + 300)}) unless on (of_run) {self._is_set_aside(_EARLIER)}
)))"""

    def history(self, counters: Sequence[Metric]) -> str:
        """The first counts that we see of an old process. Only what it adds to them is gained."""
        old_start = f"{_only_start('1s')} < time() - {OLD_SECONDS}"
        return f"""
last_over_time(((
    {self._each_sample(counters, old_start)}
) unless on (of_run) {self._named(f"last_over_time({START.name}[10m] offset 1s)")})[2m:1s])
unless on (of_run) (
    {self._news(OLD_SECONDS)}
    or {self._is_set_aside(" offset 3m")}
)"""

    def set_aside(self, counters: Sequence[Metric]) -> str:
        """The last counts of a run that the raw series will not give: another has its target, or it has gone."""
        return f"""
last_over_time((
    {self._each_sample(counters, _only_start("1s"))}
)[6m:1s])
unless {_SAME_TARGET} ({_only_start("6m")} and last_over_time({START.name}[150s]))"""

    def uncounted(self) -> str:
        """Series of the processes whose gain cannot be told."""
        run = self._named(_only_start("5m"))
        return f"""
    # It is back, and no rule ran in time to set its last counts aside.
    {run} and on (of_run) {self._is_set_aside(_EARLIER)} == 0 unless on (of_run) {self._before(run, _START_TIME)}
    # Relabelling drops its start time, or tells that from its counts.
    or {ANSWERS.name} offset 1m > 0 unless {_SAME_TARGET} last_over_time({START.name}[10m])
    # Two runs under one name were sampled within a second.
    or max_over_time(changes({START.name}[999ms])[2m:1s]) > 0"""

    def _each_sample(self, counters: Sequence[Metric], start: str) -> str:
        """For a subquery whose step is so short that it holds one run."""
        run = self._named(start)
        return f"""{self._counts(counters, "", "1s", run)}
    or label_replace(({start}) * ignoring (of_run) group_left (of_run) {run}, "counter", "start", "", "")"""

    def _counts(self, counters: Sequence[Metric], where: str, span: str, run: str) -> str:
        """Those that are not zero, of each process that had only that `run` in the span."""
        series = f'{{__name__=~"{PREFIX}({"|".join(map(name_of, counters))})_total"{where and ", "}{where}}}'
        counts = f"last_over_time({series}[{span}]) > 0"
        return f"""label_replace({counts}, "counter", "$1", "__name__", "{PREFIX}(.*)_total")
    * {_SAME_TARGET} group_left (of_run) {run}"""

    def _before(self, sampled: str, recalled: str) -> str:
        """Prometheus may have been down, so raw samples are looked for further back. A day of them is too dear."""
        return f"""last_over_time((
    {sampled}
    or {_recalled(recalled, "27h")} and on (of_run) {self._is_set_aside()} == 1
)[15m:5m]{_EARLIER})"""

    def _news(self, seconds: int) -> str:
        """An old process that we see for the first time brings old counts, unless it is a job that just reported."""
        start, hour_ago = f"last_over_time({START.name}[5m])", f"time() - {seconds}"
        latest = f"""
    {start} > {hour_ago}
    or {start} > time() - 12 * {seconds} and ignoring (step) last_over_time({LAST_UNREADABLE.name}[5m]) > {hour_ago}
    or {start} and last_over_time(push_time_seconds[5m]) > {hour_ago}
"""
        return f"{self._named(latest)}\nor {_recalled(_START_TIME, '5m')} > {hour_ago}"

    def _is_set_aside(self, offset: str = "") -> str:
        """1 if a run's latest counts are, 0 if they are not, and absent if it was not seen in a day."""
        return f"""last_over_time((
    0 * group by (of_run) ({self._named(_only_start("5m"))})
    or group by (of_run) ({_recalled(_START_TIME, "5m")})
)[26h:5m]{offset})"""

    def _named(self, start_times: str) -> str:
        labels = ", ".join(f'"{label}"' for label in ("of_run", *self._process.labels))
        return f'label_join(count_values without () ("of_run", {start_times}), "of_run", " ", {labels})'


def over_periods(expr: str, count: int) -> str:
    """A subquery at the ends of the last periods. That of the present one lies ahead."""
    return f"({expr})[{5 * count}m:5m] offset -4m59s999ms"


def name_of(counter: Metric) -> str:
    return counter.family.removeprefix(PREFIX)


def _recalled(which: str, span: str) -> str:
    """The addition drops the record's name."""
    return f"last_over_time({LAST_SEEN}{{{which}}}[{span}]) + 0"


def _history(which: str) -> str:
    """It may be recorded only after the period has ended."""
    return f"last_over_time({FIRST_SEEN}{{{which}}}[10m] offset -5m) + 0"


def _only_start(span: str) -> str:
    return f"min_over_time({START.name}[{span}]) == max_over_time({START.name}[{span}])"
