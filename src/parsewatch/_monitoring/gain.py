"""What a counter gained in the last five minutes, from its raw samples alone.

`increase()` will not do: it misses a series' first value, a restart from 1 to 1, and a batch job that pushes 3 and
then 3 again. So a run is told by its process's start time.
"""

from parsewatch._metrics.catalogue import LAST_UNREADABLE, START, Metric

_START = START.name
_NOW = f"last_over_time({_START}[5m])"
# Scrapes may have been missed, so what a series held five minutes ago is looked for further back.
_BEFORE = "last_over_time({}[15m] offset 5m)"
_ENDED = f"{_START} != last_over_time({_START}[5m] @ end())"
_RUN_BEFORE = f"last_over_time({_START}[15m] @ end() offset 5m)"

# An old process that we see for the first time brings old counts, unless it is a long job that has just reported.
_IS_NEWS = f"""(
    {_NOW} > time() - 3600
    or {_NOW} > time() - 12 * 3600 and ignoring (step) {LAST_UNREADABLE.name} > time() - 3600
    or {_START} and push_time_seconds > time() - 3600
  )"""
_NEW_RUN = f"""(
  {_IS_NEWS}
  unless {_NOW} == {_BEFORE.format(_START)}
  unless {_NOW} == last_over_time({_START}[1d:15m] offset 5m)
)"""
_HAS_CHANGED = f"changes({_START}[10m]) > 0"


def gain(counter: Metric, where: str = "") -> str:
    """Series that add up to the gain: one for each of the counter's, and another for each restart of its process."""
    name, process = counter.name + (where and f"{{{where}}}"), f"ignoring ({', '.join(counter.labels)})"
    latest, before = f"last_over_time({name}[5m])", _BEFORE.format(name)
    of_old_run = f"last_over_time(({name} and {process} {_ENDED} == {_RUN_BEFORE})[5m:30s])"
    # With no staleness markers, an earlier run's series linger, and are older than the start time's sample.
    live = f"({name} and timestamp({name}) >= {process} group_left () (timestamp({_START}) - 2))"
    passing_runs = f'count_values without () ("run", {_ENDED} unless {_START} == {_RUN_BEFORE})'
    was_watched = f"({_BEFORE.format(_START)} or min_over_time({_START}[5m]) > time() - 3600)"
    of_any_run = process.replace("(", "(run, ")
    return f"""
# What a series has added to its value of five minutes ago, in the run that it had then.
(({of_old_run}
  or {latest} unless {process} {_NEW_RUN})
  - {before}) >= 0
# All of a series that began since then: in a run that has ended, or in the only one.
or {of_old_run}
or {latest} and {process} (
  {_NOW} == {_BEFORE.format(_START)}
  or {_NEW_RUN} unless {_HAS_CHANGED}
)
# All of each run that came and went since then.
or last_over_time((
  {live}
  * {of_any_run} group_left (run) {passing_runs}
)[5m:30s])
  and {of_any_run} {was_watched}
# All of the run after a restart.
or label_replace(
  {live}
  and {process} ({_HAS_CHANGED} and {_NEW_RUN}),
  "run", "new", "", "")"""
