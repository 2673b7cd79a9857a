"""Acting out hours of traffic through the public API, and giving the exported series to promtool."""

from collections import defaultdict
from functools import partial
from types import SimpleNamespace
from unittest import mock

import pytest

from parsewatch._calls.book import book
from support import promtool
from support.metrics import fresh_metrics


class Timeline:
    def __init__(self, directory, minutes, *alerts, every=1):
        """With the named `alerts` alone, or with all."""
        self.minutes = minutes
        self.series = defaultdict(lambda: ["stale"] * (minutes + 1))
        self._promtool = partial(promtool.run, directory, promtool.shipped(*alerts), self.series, every=60 * every)

    def process(self, act, start=0, end=None, missed=(), lingers=False, **labels):
        """A process that runs `act(minute)` each minute, and is scraped right after. It may start before minute 0."""
        target = ",".join(f'{name}="{value}"' for name, value in {"job": "app", "instance": "a", **labels}.items())
        with mock.patch("time.time") as now, mock.patch("parsewatch._calls.clock.now", now):
            now.return_value = start * 60 + 0.5
            metrics = fresh_metrics()
            for minute in range(start, self.minutes + 1 if end is None else end):
                now.return_value = minute * 60 + 0.5
                act(minute)
                book.tick()
                for line in metrics.text().splitlines() if minute >= 0 and minute not in missed else ():
                    if line[0] != "#" and "_duration_" not in line:
                        name, _, value = line.rpartition(" ")
                        name = name[:-1] + "," if name.endswith("}") else name + "{"
                        self.series[f"{name}{target}}}"][minute] = value
        if lingers:
            for values in self.series.values():
                values[:] = ["_" if value == "stale" else value for value in values]
        return self

    def steady(self, call, per_minute=10, **options):
        """`call(number)`, evenly spread."""

        def act(minute):
            for number in range(int(minute * per_minute), int((minute + 1) * per_minute)):
                call(number)

        return self.process(act, **options)

    def run(self, *queries, texts=()):
        """`fired` by alert; the sum of each (minute, PromQL); the labels and annotations of each (minute, alert)."""
        sums = [(minute, f"sum({expr})") for minute, expr in queries]
        texts = [(minute, f"Parsewatch{name}") for minute, name in texts]
        results = self._promtool([*promtool.history(self.minutes), *sums], texts)
        return SimpleNamespace(
            fired=promtool.fired(*results[:3]),
            values=[each[0][1] if each else None for each in results[3 : 3 + len(sums)]],
            alerts=[labels | annotations for each in results[3 + len(sums) :] for labels, annotations in each],
        )

    def check(self, fired=None, *expectations):
        """`fired`: all the alerts that ever fire, each once. An expectation is (minute, PromQL, its sum or None)."""
        result = self.run(*(each[:2] for each in expectations))
        assert fired is None or {name: each.times for name, each in result.fired.items()} == dict.fromkeys(fired, 1)
        assert result.values == pytest.approx([each[2] for each in expectations])


def firing(name, **labels):
    matchers = "".join(f', {label}="{value}"' for label, value in labels.items())
    return f'ALERTS{{alertstate="firing", alertname="Parsewatch{name}"{matchers}}}'


def counted(what="answers", window="3h", **labels):
    matchers = "".join(f', {label}="{value}"' for label, value in labels.items())
    return f'step:parsewatch_counts:sum{{counter="{what}", window="{window}"{matchers}}}'


def lost(window="3h", **labels):
    return counted("unreadable_answers", window, recovered="false", **labels)
