"""Acting out hours of traffic through the public API, and giving the exported series to promtool."""

from collections import defaultdict
from functools import partial
from itertools import chain
from types import SimpleNamespace
from unittest import mock

import pytest

from parsewatch._calls.book import book
from support import promtool
from support.metrics import fresh_metrics

# promtool lets a query load 10,000 samples.
_MOST_JOBS = 5


class Timeline:
    def __init__(self, directory, minutes, *alerts, every=1):
        """With the named `alerts` alone, or with all."""
        self.minutes = minutes
        self.series = defaultdict(lambda: ["stale"] * (minutes + 1))
        self.promtool = partial(promtool.run, directory, promtool.shipped(*alerts), every=60 * every)
        self.ask()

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

    def ask(self, *queries, texts=()):
        """For the sum of each (minute, PromQL), and the labels and annotations of each (minute, alert)."""
        self.queries, self.texts = queries, [(minute, f"Parsewatch{name}") for minute, name in texts]
        return self

    def run(self, *queries, texts=()):
        """`fired` by alert, and the `values` and `alerts` that `ask` takes the questions for."""
        sums = [(minute, f"sum({expr})") for minute, expr in self.ask(*queries, texts=texts).queries]
        return _result(self.promtool(self.series, [*promtool.history(self.minutes), *sums], self.texts), len(sums))

    def check(self, fired=None, *expectations):
        """`fired`: all the alerts that ever fire, each once. An expectation is (minute, PromQL, its sum or None)."""
        result = self.run(*(each[:2] for each in expectations))
        assert fired is None or result.times == dict.fromkeys(fired, 1)
        assert result.values == pytest.approx([each[2] for each in expectations])


def side_by_side(timelines):
    """What `run` would give for each of a dict's, under the first one's rules. One promtool run is far quicker."""
    listed = list(timelines.values())
    batches = (listed[start : start + _MOST_JOBS] for start in range(0, len(listed), _MOST_JOBS))
    return dict(zip(timelines, chain.from_iterable(map(_as_jobs, batches)), strict=True))


def _as_jobs(timelines):
    series, questions = {}, []
    for job, each in enumerate(timelines):
        series |= {name.replace('job="app"', f'job="{job}"'): values for name, values in each.series.items()}
        sums = [(minute, f"sum by (job) ({expr})") for minute, expr in each.queries]
        questions.append([*promtool.history(each.minutes, "alertname, job"), *sums])
    queries = list(dict.fromkeys(chain(*questions)))
    texts = list(dict.fromkeys(text for each in timelines for text in each.texts))
    found = dict(zip(queries + texts, timelines[0].promtool(series, queries, texts), strict=True))
    for job, (each, asked) in enumerate(zip(timelines, questions, strict=True)):
        yield _result([list(_of_job(job, found[question])) for question in asked + each.texts], len(each.queries))


def _of_job(job, results):
    for labels, value in results:
        if labels["job"] == str(job):
            yield {name: each for name, each in labels.items() if name != "job"}, value


def _result(results, sums):
    return SimpleNamespace(
        fired=(fired := promtool.fired(*results[:3])),
        times={name: each.times for name, each in fired.items()},
        values=[each[0][1] if each else None for each in results[3 : 3 + sums]],
        alerts=[labels | annotations for each in results[3 + sums :] for labels, annotations in each],
    )


def firing(name, **labels):
    matchers = "".join(f', {label}="{value}"' for label, value in labels.items())
    return f'ALERTS{{alertstate="firing", alertname="Parsewatch{name}"{matchers}}}'


def counted(what="answers", window="3h", **labels):
    matchers = "".join(f', {label}="{value}"' for label, value in labels.items())
    return f'step:parsewatch_counts:sum{{counter="{what}", window="{window}"{matchers}}}'


def lost(window="3h", **labels):
    return counted("unreadable_answers", window, recovered="false", **labels)
