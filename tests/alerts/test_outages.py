"""Counts stay exact when Prometheus, its rules or a scrape stop for a while, at any time."""

import re
from typing import NamedTuple

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from support import promtool
from support.timeline import counted

A_MINUTE = 4  # scrapes, at the usual interval
UNSEEN = "max_over_time(job:parsewatch_last_unseen:max[3h])"


class Case(NamedTuple):
    """Times are in scrapes. A pause is (first, length)."""

    restarts: tuple = ()
    prometheus_down: tuple = (0, 0)
    rules_down: tuple = (0, 0)
    out_of_sight: tuple = (0, 0)
    has_staleness_markers: bool = True
    every: int = 30
    minutes: int = 55
    scrape_seconds: float = 15
    are_writes_late: bool = False
    """A rule then reads what those above it wrote an evaluation earlier."""
    first_runs_hours: float = 0
    """Its age at the beginning. What an old run has counted when it is first seen is no gain."""


def evaluated(directory, case):
    """How many answers were scraped, the most that the rules ever counted, their last count, and whether they warn."""
    a_minute = round(60 / case.scrape_seconds)
    ticks = range(case.minutes * a_minute + 1)
    down, paused, hidden = (range(first, first + length) for first, length in case[1:4])
    series, scraped, history = {}, {}, None

    def values(name):
        return series.setdefault(name, ["_"] * len(ticks))

    for tick in ticks:
        values("rules_down")[tick] = int(tick in down or tick in paused)
        start = max(each for each in (0, *case.restarts) if each <= tick)
        if tick in down:
            continue
        for name in series.keys() - {"rules_down"} if case.has_staleness_markers else ():
            series[name][tick] = "stale"
        if tick not in hidden:
            started = case.scrape_seconds * start - 0.25 - 3600 * case.first_runs_hours * (start == 0)
            values('parsewatch_start_timestamp_seconds{job="app",instance="a"}')[tick] = started
            # It answers until a minute before the end. One model is the same in every run, and one comes later.
            for model in ("same", start, "late")[: 2 + bool(scraped)]:
                count = scraped[start, model] = 1 + min(tick, ticks[-1] - a_minute) - start
                values(f'parsewatch_answers_total{{job="app",instance="a",step="s",model="{model}"}}')[tick] = count
            if history is None:
                history = sum(scraped.values()) if case.first_runs_hours >= 1 and start == 0 else 0

    rules = [
        {**rule, "expr": f"(\n{rule['expr']}\n) unless on () rules_down == 1"}
        for rule in promtool.shipped()[0]["rules"]
        if re.search("seen|evaluated|step:.*counts", rule["record"])
        and rule.get("labels", {}).get("window", "3h") == "3h"
    ]
    queries = f"max_over_time(sum({counted()})[1h:15s])", f"sum({counted()})", UNSEEN
    most, last, unseen = promtool.run(
        directory,
        [{"name": "counts", "rules": rules[:: -1 if case.are_writes_late else 1]}],
        series,
        [(case.minutes, each) for each in queries],
        every=case.every,
        spacing=case.scrape_seconds,
    )
    return sum(scraped.values()) - history, most[0][1], last[0][1], bool(unseen)


def pauses(longest_minutes):
    return st.tuples(st.integers(8, 60), st.integers(0, longest_minutes * A_MINUTE))


cases = st.builds(
    Case,
    restarts=st.lists(st.integers(2, 50).map(lambda each: 4 * each + each % 2), max_size=3, unique=True).map(tuple),
    prometheus_down=st.just((0, 0)) | pauses(20),
    rules_down=st.just((0, 0)) | pauses(12),
    out_of_sight=st.just((0, 0)) | pauses(35),
    has_staleness_markers=st.booleans(),
    every=st.sampled_from([30, 35, 60]),
    minutes=st.just(55),
    scrape_seconds=st.just(15),
    are_writes_late=st.just(False),
    first_runs_hours=st.sampled_from([0, 20]),
)


@settings(max_examples=4, phases=[Phase.explicit, Phase.generate])
@given(cases)
@example(Case(prometheus_down=(38, 60), restarts=(150,)))
def test_no_count_is_doubled_and_none_is_missed_without_an_alert(tmp_path_factory, case):
    scraped, most, last, warns = evaluated(tmp_path_factory.mktemp("outage"), case)
    assert most <= scraped
    assert last == scraped or warns


@pytest.mark.parametrize(
    "case",
    [
        Case(prometheus_down=(35, 10), minutes=20),
        Case(prometheus_down=(37, 36), minutes=25),
        Case(rules_down=(35, 36), minutes=25),
        Case(prometheus_down=(33, 12), restarts=(36,), minutes=20),
        Case(out_of_sight=(33, 160)),
        Case(out_of_sight=(33, 160), has_staleness_markers=False),
    ],
    ids=["at a period's end", "for a whole period", "the rules alone", "a reboot", "a target", "a frozen function"],
)
def test_a_pause_costs_no_count(tmp_path, case):
    scraped, *counts = evaluated(tmp_path, case)
    assert counts == [scraped, scraped, False]


@pytest.mark.parametrize(
    "case",
    [
        Case(prometheus_down=(33, 100), minutes=40),
        Case(rules_down=(33, 100), minutes=40),
        Case(rules_down=(2, 14), out_of_sight=(0, 3), first_runs_hours=20, minutes=11),
        Case(restarts=(61, 62), scrape_seconds=0.5, minutes=4),
    ],
    ids=["Prometheus", "the rules", "the rules at a first sight", "two runs in a second"],
)
def test_what_costs_counts_is_told(tmp_path, case):
    scraped, _, last, warns = evaluated(tmp_path, case)
    assert last < scraped and warns


@pytest.mark.parametrize(
    "case",
    [
        Case(out_of_sight=(0, 3), minutes=11),
        Case(out_of_sight=(0, 18), every=35, minutes=11),
        Case(out_of_sight=(0, 3), restarts=(5,), minutes=11),
        Case(out_of_sight=(0, 31), scrape_seconds=2, minutes=6),
        Case(out_of_sight=(2, 48), minutes=20),
    ],
    ids=["early in a period", "at its end", "and restarted", "in fast scrapes", "and lost from sight"],
)
def test_an_old_process_is_counted_from_its_first_scrape(tmp_path, case):
    scraped, *counts = evaluated(tmp_path, case._replace(first_runs_hours=20))
    assert counts == [scraped, scraped, False]


@pytest.mark.parametrize("has_staleness_markers", [True, False])
def test_runs_that_are_scraped_seconds_apart_add_up(tmp_path, has_staleness_markers):
    case = Case((92, 93, 96, 149, 151), has_staleness_markers=has_staleness_markers, minutes=9, scrape_seconds=2)
    scraped, *counts = evaluated(tmp_path, case)
    assert counts == [scraped, scraped, False]


@pytest.mark.parametrize("hours", [0, 20])
def test_late_writes_change_no_count(tmp_path, hours):
    case = Case((7, 19), out_of_sight=(0, 2), minutes=14, are_writes_late=True, first_runs_hours=hours)
    scraped, *counts = evaluated(tmp_path, case)
    assert counts == [scraped, scraped, False]


def test_a_process_that_turns_an_hour_old_just_after_it_is_first_seen_is_counted_whole(tmp_path):
    scraped, *counts = evaluated(tmp_path, Case(out_of_sight=(0, 2), minutes=11, first_runs_hours=0.98))
    assert counts == [scraped, scraped, False]
