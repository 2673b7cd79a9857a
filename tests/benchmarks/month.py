"""How often each alert begins in a month of seeded random traffic: month.py [losses|signals] [DAYS]

A real Prometheus evaluates the shipped rules over it.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from support.backfill import History
from support.promtool import ON_LOSSES, shipped

PER_HOUR = (1, 5, 20, 100, 300, 1000, 10_000)
BLIPS_A_MONTH = 8
START = 1_700_000_100


class Month:
    def __init__(self, days):
        self.minutes = days * 1440
        self.random = np.random.default_rng(0)
        self.series = {'parsewatch_start_timestamp_seconds{job="app"}': np.full(self.minutes + 1, START)}

    def arrivals(self, per_hour):
        return self.random.poisson(per_hour / 60, self.minutes + 1)

    def count(self, name, step, each_minute, **labels):
        matchers = "".join(f',{label}="{value}"' for label, value in labels.items())
        self.series[f'parsewatch_{name}_total{{job="app",step="{step}"{matchers}}}'] = np.cumsum(each_minute)

    def declare(self, name, step, value, more=""):
        self.series[f'parsewatch_{name}{{job="app",step="{step}"{more}}}'] = np.full(self.minutes + 1, value)

    def answers(self, step, per_hour, loss, has_blips=False):
        """A tenth go to a second prompt version. As many as are lost give nothing."""
        loss = np.full(self.minutes + 1, loss)
        loss[self.random.choice(self.minutes, has_blips * max(1, BLIPS_A_MONTH * self.minutes // 43_200))] = 1
        lost = good = 0
        for version, share in (("v1", 0.9), ("v2", 0.1)):
            every = self.arrivals(per_hour * share)
            bad = self.random.binomial(every, loss)
            labels = {"model": "m", "prompt_version": version}
            self.count("answers", step, every - bad, outcome="ok", understood="true", **labels)
            self.count("answers", step, bad, outcome="truncated", understood="false", **labels)
            lost, good = lost + bad, good + every - bad
        self.count("unreadable_answers", step, lost, recovered="false")
        self.count("nothing_kept", step, self.random.binomial(good, 0.02), stage="parser")

    def signals(self, step, per_hour):
        """Each share is well inside its limit: 2% where 5% is allowed, and so on."""
        calls = self.arrivals(per_hour)

        def some(share):
            return self.random.binomial(calls, share)

        for name, label, rest, part, share, more in [
            ("answers", "outcome", "ok", "empty_result", 0.3, {"understood": "true"}),
            ("calls", "result", "clean", "cancelled", 0.1, {}),
            ("decisions", "decision", "silent", "spoke", 0.4, {}),
            ("distance_queries", "spread", "ok", "flat", 0.3, {}),
        ]:
            self.count(name, step, those := some(share), **{label: part}, **more)
            self.count(name, step, calls - those, **{label: rest}, **more)
        self.count("unreadable_answers", step, some(0.1), recovered="true")
        self.count("amplified_calls", step, some(0.02))
        self.count("raised_after_understood", step, some(0.02))
        self.count("stage_in", step, 20 * calls, stage="validation")
        self.count("stage_out", step, 20 * (calls - some(0.02)), stage="validation")
        self.count("items", step, self.random.poisson(3 * some(0.7)))
        self.declare("expected_items", step, 1.5)
        self.declare("expected_speak", step, 0.1, ',bound="low"')
        self.declare("expected_speak", step, 0.5, ',bound="high"')

    def report(self, rows, *alerts, every=1):
        with tempfile.TemporaryDirectory() as scratch:
            history = History(Path(scratch), START + 60 * np.arange(0, self.minutes + 1, every))
            history.add({name: values[::every] for name, values in self.series.items()})
            fired = history.evaluate(shipped(*alerts))

        def cell(step):
            began = Counter()
            for labels, is_firing in fired:
                began[labels["alertname"]] += (labels["step"] == step) * sum(np.diff(is_firing * 1, prepend=0) == 1)
            return ", ".join(f"{times} {name.removeprefix('Parsewatch')}" for name, times in (+began).items()) or "0"

        print(f"\n| answers an hour | {' | '.join(f'{each:,}' for each in PER_HOUR)} |\n|---|{'---|' * len(PER_HOUR)}")
        for row in rows:
            print(f"| {row} | {' | '.join(cell(f'{row} {per_hour}') for per_hour in PER_HOUR)} |", flush=True)


def losses(month):
    rows = {
        "1% lost": (0.01,),
        "2% lost": (0.02,),
        "2% and blips": (0.02, True),
        "5.5% lost": (0.055,),
        "20% lost": (0.2,),
    }
    for row, traffic in rows.items():
        for per_hour in PER_HOUR:
            month.answers(f"{row} {per_hour}", per_hour, *traffic)
    month.report(rows, *ON_LOSSES)


def signals(month):
    rows = ["other signals, healthy"]
    for per_hour in PER_HOUR:
        month.signals(f"{rows[0]} {per_hour}", per_hour)
    month.report(rows, every=5)  # Their windows move only every five minutes.


if __name__ == "__main__":
    for part in (losses, signals):
        if sys.argv[1:2] in ([], [part.__name__]):
            part(Month(int(sys.argv[2]) if sys.argv[2:] else 30))
