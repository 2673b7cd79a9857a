"""Adding periods up to windows, so that no count is doubled or left out when evaluations are missed.

Each evaluation works out the last three periods anew, and records them by their age. So a period is known from any
evaluation within ten minutes of its end, however late that one is written.
"""

from parsewatch._monitoring.gain import over_periods
from parsewatch._monitoring.promql import Scope

PERIODS = "step:parsewatch_counts:period"
SECONDS = {"5m": 300, "30m": 1800, "3h": 3 * 3600, "26h": 26 * 3600}

_AGES = (2, 1, 0)


def periods(scope: Scope, gain: str) -> str:
    def period(age: int) -> str:
        return f'count_values("period", ceil(vector(time() / 300)) - {age})'

    ages = "\nor ".join(f'label_replace({period(age)}, "age", "{age}", "", "")' for age in _AGES)
    each = f"\nsum by ({scope}) {gain}\n* on () group_left (period) {period(0)}\n"
    return f"""sum without (period) (
last_over_time({over_periods(each, len(_AGES))})
* on (period) group_left (age) (
{ages}
)
# It tells a period in which nothing was counted from one that was not evaluated.
or 0 * (
{ages}
))"""


def window(name: str) -> str:
    seconds = SECONDS[name]
    # At the end of a period, its latest record lies ahead.
    latest = "\nor on () ".join(last_in_period(f'{PERIODS}{{age="{age}"}}', ahead=age) for age in _AGES)

    def so_far(offset: str = "", ago: int = 0) -> str:
        """A restart leaves an earlier period's record standing."""
        record = f'{PERIODS}{{age="0"}}{offset}'
        return f"{record} and timestamp({record}) > time() - time() % 300{f' - {ago}' * bool(ago)}"

    return f"""sum without (age) (
# The periods that ended in the window,
sum_over_time(sum without (age) (
{latest}
)[{seconds - 1}s999ms:5m])
# and the present one, less the part of the first that came before the window.
or {so_far()}
or label_replace(-1 * ({so_far(f" offset {name}", seconds)}), "age", "before", "", "")
) > 0"""


def last_in_period(series: str, ahead: int = 0) -> str:
    """For a subquery at the ends of periods."""
    return f"last_over_time({series}[4m59s]{f' offset -{5 * ahead}m' * bool(ahead)})"
