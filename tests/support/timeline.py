"""Acting out hours of traffic through the public API, and giving the exported series to promtool."""

import subprocess
from collections import defaultdict
from unittest import mock

import yaml

from parsewatch._calls.book import book
from support.metrics import fresh_metrics
from support.processes import ROOT
from support.tools import find

FIRING = 'ALERTS{alertstate="firing"}'


class Timeline:
    def __init__(self, directory, minutes=120):
        self.minutes = minutes
        self._directory = directory
        self._series = defaultdict(lambda: ["stale"] * (minutes + 1))

    def process(self, act, instance="a", start=0, end=None, missed=(), lingers=False):
        """A process that runs `act(minute)` each minute, and is scraped right after."""
        with mock.patch("time.time") as now, mock.patch("parsewatch._calls.clock.now", now):
            now.return_value = start * 60 + 0.5
            metrics = fresh_metrics()
            for minute in range(start, self.minutes + 1 if end is None else end):
                now.return_value = minute * 60 + 0.5
                act(minute)
                book.tick()
                for line in metrics.text().splitlines() if minute not in missed else ():
                    if line[0] != "#" and "_duration_" not in line:
                        name, _, value = line.rpartition(" ")
                        name = name[:-1] + "," if name.endswith("}") else name + "{"
                        self._series[f'{name}job="app",instance="{instance}"}}'][minute] = value
        if lingers:
            for values in self._series.values():
                values[:] = ["_" if value == "stale" else value for value in values]
        return self

    def steady(self, call, per_minute=10, **options):
        """`call(number)`, evenly spread."""

        def act(minute):
            for number in range(int(minute * per_minute), int((minute + 1) * per_minute)):
                call(number)

        return self.process(act, **options)

    def check(self, fired=None, *expectations):
        """`fired`: exactly the alerts that ever fire. Each expectation: (minute, PromQL, its one value or None)."""
        tests = [
            {
                "eval_time": f"{minute}m",
                "expr": f"sum({expr})",
                "exp_samples": [{"labels": "{}", "value": value}] * (value is not None),
            }
            for minute, expr, value in expectations
        ]
        if fired is not None:
            samples = [{"labels": f'{{alertname="Parsewatch{name}"}}', "value": 1} for name in fired]
            expr = f"group by (alertname) (count_over_time({FIRING}[30d]))"
            tests.append({"eval_time": f"{self.minutes}m", "expr": expr, "exp_samples": samples})
        series = [{"series": name, "values": " ".join(values)} for name, values in self._series.items()]
        spec = {
            "rule_files": [str(path) for path in (ROOT / "alerts/rules").iterdir()],
            "group_eval_order": ["parsewatch.recording", "parsewatch.alerts"],
            "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": tests}],
        }
        (path := self._directory / "timeline.yml").write_text(yaml.dump(spec, Dumper=yaml.CSafeDumper))
        done = subprocess.run([find("promtool"), "test", "rules", path], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def firing(name, **labels):
    matchers = "".join(f', {label}="{value}"' for label, value in labels.items())
    return f'ALERTS{{alertstate="firing", alertname="Parsewatch{name}"{matchers}}}'
