"""Running the shipped rules over series with promtool, and reading back what came of it."""

import json
import os
import re
import subprocess
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import yaml

from support.processes import ROOT
from support.tools import find

FIRING = 'ALERTS{alertstate="firing"}'
ON_LOSSES = ("UnreadableAnswers", "NothingKept", "AnswerLost", "BadVersion")
_LEAST_CPU = {"GOGC": "800", "GOMAXPROCS": "1"}
_LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')
_LABELS = r'\{(?:[^}"]|"(?:[^"\\]|\\.)*")*\}'


class Fired(NamedTuple):
    """How often an alert began, and the first and last minute in which it fired."""

    times: int
    first: int
    last: int


@cache
def shipped(*names):
    """The groups, or only what the named alerts on losses need, since time goes with the size of the rules."""
    recording, alerts = (
        yaml.load((ROOT / f"alerts/rules/{name}.yml").read_text(), yaml.CSafeLoader)["groups"][0]
        for name in ("recording", "alerts")
    )
    if names:
        wanted = [f"Parsewatch{name}" for name in names]
        with_verdicts = (pair for pair in pairwise(alerts["rules"]) if pair[1].get("alert") in wanted)
        alerts["rules"] = [rule for pair in with_verdicts for rule in pair]
        needed = "step:.*counts|_seen|objective|allowed|understood"
        recording["rules"] = [rule for rule in recording["rules"] if re.search(needed, rule["record"])]
    return [recording, alerts]


def run(directory, groups, series, queries=(), texts=(), every=60, spacing=60):
    """`series` have a value each `spacing` seconds. `queries` are (minute, PromQL), and `texts` (minute, alert).

    The rules are evaluated `every` so many seconds. Returns a list of (labels, value) for each query, and then one
    of (labels, annotations) for each text.
    promtool only prints what it got where that was not expected, so each is expected to give nothing.
    """
    test = {
        "interval": f"{round(1000 * spacing)}ms",
        "input_series": [{"series": name, "values": " ".join(map(str, values))} for name, values in series.items()],
        "promql_expr_test": [
            {"eval_time": f"{minute}m", "expr": f"{expr} # query {place}"}
            for place, (minute, expr) in enumerate(queries)
        ],
        "alert_rule_test": [{"eval_time": f"{minute}m", "alertname": name} for minute, name in texts],
    }
    (rules := directory / "rules.yml").write_text(yaml.dump({"groups": groups}, Dumper=yaml.CSafeDumper))
    order = [group["name"] for group in groups]
    spec = {"rule_files": [str(rules)], "evaluation_interval": f"{every}s", "group_eval_order": order, "tests": [test]}
    (path := directory / "timeline.yml").write_text(yaml.dump(spec, Dumper=yaml.CSafeDumper))
    command = [find("promtool"), "test", "rules", path]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **_LEAST_CPU})
    output = done.stdout + done.stderr
    assert "err:" not in output and ("SUCCESS" in output or "got:" in output), output

    results = [[] for _ in queries]
    for place, got in re.findall(r'# query (\d+)", time: .*\n.*\n\s*got: ?(.*)', output):
        results[int(place)] = [
            (_parsed(labels), float(value)) for labels, value in re.findall(rf"({_LABELS}) ([^,]+)", got)
        ]
    reports = output.split("alertname: ")[1:]
    for minute, name in texts:
        report = next((each for each in reports if each.startswith(f"{name}, time: {_duration(minute)},")), "")
        found = re.findall(rf"Labels:({_LABELS})\s*Annotations:({_LABELS})", report)
        results.append([(_parsed(labels), _parsed(annotations)) for labels, annotations in found])
    return results


def history(minutes, by="alertname"):
    """Three queries, whose results `fired` takes."""
    firing, span = f"group by ({by}) ({FIRING})", f"[{minutes + 1}m:1m]"
    began = f"{firing} unless group by ({by}) ({FIRING} offset 1m)"
    expressions = (
        f"count_over_time(({began}){span})",
        *(f"{end}_over_time(({firing} * time()){span}) / 60" for end in ("min", "max")),
    )
    return [(minutes, expr) for expr in expressions]


def fired(*results):
    columns = [
        {" ".join(labels.values()).removeprefix("Parsewatch"): round(value) for labels, value in each}
        for each in results
    ]
    return {name: Fired(*(column[name] for column in columns)) for name in columns[0]}


def _parsed(labels):
    return {name: json.loads(value) for name, value in _LABEL.findall(labels)}


def _duration(minutes):
    parts = zip((minutes // 1440, minutes // 60 % 24, minutes % 60), "dhm", strict=True)
    return "".join(f"{count}{unit}" for count, unit in parts if count) or "0s"
