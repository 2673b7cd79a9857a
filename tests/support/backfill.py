"""Days of history in a real Prometheus: raw series, and what the shipped rules make of them, by range queries.

promtool's own tests stop at 10,000 samples a query.
"""

import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from collections import defaultdict
from contextlib import contextmanager

import numpy as np

from parsewatch._monitoring.windows import PERIODS
from support.stack import server
from support.tools import find

_MOST_POINTS = 5000


class History:
    def __init__(self, directory, times):
        """`times` are those of the evaluations, evenly spaced and in seconds."""
        self.times, self._directory = np.asarray(times), directory
        self._step = int(self.times[1] - self.times[0])

    def add(self, series, times=None):
        """Each series has a value, or NaN, for each time."""
        times = self.times if times is None else times
        with (path := self._directory / "samples.txt").open("w") as file:
            for name, values in series.items():
                is_there = ~np.isnan(values := np.asarray(values, float))
                pairs = zip(values[is_there].tolist(), times[is_there].tolist(), strict=True)
                file.write("".join([f"{name} {value} {time}\n" for value, time in pairs]))
            file.write("# EOF\n")
        create = [
            "tsdb",
            "create-blocks-from",
            "--max-block-duration=5000h",
            "openmetrics",
            path,
            self._directory / "tsdb",
        ]
        subprocess.run([find("promtool"), *create], check=True, capture_output=True)

    @contextmanager
    def serving(self):
        """Yields its URL. With no staleness markers, a sample may be seen only until the next is due."""
        (config := self._directory / "empty.yml").write_text("")
        options = f"--storage.tsdb.path={self._directory}/tsdb", "--storage.tsdb.retention.time=100y"
        limits = f"--query.lookback-delta={self._step - 1}s", "--query.timeout=10m"
        with server("prometheus", self._directory, f"--config.file={config}", *options, *limits) as port:
            yield f"http://127.0.0.1:{port}"

    def evaluate(self, groups):
        """Records the rules' output and ALERTS. Returns each alert's labels, and whether it fires at each time."""
        rules = sorted((rule for group in groups for rule in group["rules"]), key=lambda rule: "alert" in rule)
        alerts = []
        while rules:
            series, written = {}, set()
            with self.serving() as url:
                while rules and not written & set(re.findall(r"\w+:\w+:\w+", rules[0]["expr"])):
                    rule = rules.pop(0)
                    written.add(rule.get("record"))
                    for labels, values in (self._periods if rule.get("record") == PERIODS else self._range)(url, rule):
                        if "record" in rule:
                            series[_name(rule["record"], labels)] = values
                        else:
                            alerts.append(self._alert(rule, labels, values, series))
            self.add(series)
        return alerts

    def _alert(self, rule, labels, values, series):
        labels = {**labels, "alertname": rule["alert"]}
        is_active = ~np.isnan(values)
        began = np.maximum.accumulate(np.where(is_active & ~np.r_[False, is_active[:-1]], self.times, 0))
        is_firing = is_active & (self.times - began >= 60 * int(rule.get("for", "0m")[:-1]))
        series[_name("ALERTS", {**labels, "alertstate": "firing"})] = np.where(is_firing, 1, np.nan)
        series[_name("ALERTS_FOR_STATE", labels)] = np.where(is_active, began, np.nan)
        return labels, is_firing

    def _periods(self, url, rule):
        """The rule looks ahead to the end of the period, where a history has samples. So we ask for its gain."""
        gain = re.search(r"sum by .*(?=\* on \(\) group_left \(period\))", rule["expr"], re.S)[0]
        for labels, values in self._range(url, {"expr": f"{gain} or vector(0)"}):
            yield {**labels, "age": "0"}, values
            for age in (1, 2):
                end = ((-(-self.times // 300) - age) * 300 - self.times[0]) // self._step
                yield {**labels, "age": str(age)}, np.where(end >= 0, values[end.clip(0)], np.nan)

    def _range(self, url, rule):
        # timestamp() takes many minutes over a month, and in a history with no restart it tells only this.
        expr = re.sub(r"timestamp\(step:.*% 300( - \d+)?", "on () vector(time() % 300) > 0", rule["expr"])
        found = defaultdict(lambda: np.full(len(self.times), np.nan))
        for times in np.array_split(self.times, len(self.times) // _MOST_POINTS + 1):
            span = {"start": times[0], "end": times[-1], "step": self._step}
            for each in ask(url, "query_range", query=expr, **span)["result"]:
                labels = {**each["metric"], "__name__": "", **rule.get("labels", {})}
                at, values = np.array(each["values"], float).T
                found[tuple(sorted(labels.items()))][((at - self.times[0]) // self._step).astype(int)] = values
        return [({name: value for name, value in labels if value}, values) for labels, values in found.items()]


def ask(url, kind, **parameters):
    body = urllib.parse.urlencode(parameters).encode()
    try:
        return json.load(urllib.request.urlopen(f"{url}/api/v1/{kind}", body, timeout=600))["data"]
    except urllib.error.HTTPError as error:
        raise AssertionError(f"{error.read().decode()}\n{parameters}") from None


def _name(metric, labels):
    return (
        metric
        + "{"
        + ",".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in labels.items())
        + "}"
    )
