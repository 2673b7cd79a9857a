"""What a counter gained in the last five minutes, from its raw samples alone.

`increase()` will not do: it misses a series' first value, a restart from 1 to 1, and a batch job that pushes 3 and
then 3 again. So a run is told by its process's start time.
"""

from parsewatch._metrics.catalogue import LAST_UNREADABLE, START, Metric

_START = START.name
_NOW = f"last_over_time({_START}[5m])"
# Scrapes may have been missed, so what a series held five minutes ago is looked for further back.
_BEFORE = "last_over_time({}[15m] offset 5m)"
_ITS_RUN = f"last_over_time({_START}[5m] @ end())"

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
    """Series that add up to the gain: one for each of the counter's, and another where its process restarted."""
    name, process = counter.name + (where and f"{{{where}}}"), f"ignoring ({', '.join(counter.labels)})"
    latest, before = f"last_over_time({name}[5m])", _BEFORE.format(name)
    of_last_run = f"last_over_time(({name} and {process} {_START} != {_ITS_RUN})[5m:30s])"
    was_watched = f"({_BEFORE.format(_START)} or min_over_time({_START}[5m]) > time() - 3600)"
    return f"""
# What a series has added to its value of five minutes ago, in the run that it had then.
(({of_last_run}
  or {latest} unless {process} {_NEW_RUN})
  - {before}) >= 0
# All of a series that began since then: in a run that has ended, or in the only one.
or {of_last_run}
  and {process} {was_watched}
or {latest} and {process} (
  {_NOW} == {_BEFORE.format(_START)}
  or {_NEW_RUN} unless {_HAS_CHANGED}
)
# All of the run after a restart. With no staleness markers, the old run's series linger, and are older.
or label_replace(
  {name} and timestamp({name}) >= {process} group_left () (timestamp({_START}) - 2)
  and {process} ({_HAS_CHANGED} and {_NEW_RUN}),
  "run", "new", "", "")"""
