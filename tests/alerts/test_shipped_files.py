"""The rules, runbooks, dashboards and compose file, checked as far as they can be without Grafana or Docker."""

import itertools
import json
import os
import re
import shutil

import pytest
import yaml
from support.processes import ROOT, finish
from support.tools import find

from parsewatch import Outcome
from parsewatch._metrics.catalogue import METRICS
from parsewatch._monitoring.files import generated
from parsewatch._monitoring.gain import name_of
from parsewatch._monitoring.promql import DEFAULT_LABELS
from parsewatch._monitoring.wording import Links
from parsewatch._report.advice import ADVICE

ALERTS, RECORDS = (
    yaml.safe_load((ROOT / f"alerts/rules/{name}.yml").read_text())["groups"][0]["rules"]
    for name in ("alerts", "recording")
)
NAMES = sorted({rule["alert"] for rule in ALERTS if "alert" in rule})
BOARDS = {path.name: json.loads(path.read_text()) for path in sorted((ROOT / "dashboards").glob("*.json"))}


def test_the_committed_files_are_current():
    files = generated(DEFAULT_LABELS, Links())
    assert [name for name, text in files.items() if (ROOT / name).read_text("utf-8") != text] == [], "make monitoring"


def test_no_rule_reads_its_own_output_a_later_rules_or_alerts():
    rules = RECORDS + ALERTS
    for place, rule in enumerate(rules):
        read = set(re.findall(r"\w+:parsewatch_\w+:\w+|ALERTS", rule["expr"]))
        assert read <= {each.get("record") for each in rules[:place]} - {rule.get("record")}


def test_each_alert_has_a_runbook():
    assert sorted(path.stem for path in (ROOT / "alerts/runbooks").iterdir()) == NAMES
    for rule in (rule for rule in ALERTS if "alert" in rule):
        headings = re.findall("^#+ (.*)", (ROOT / rule["annotations"]["runbook_url"]).read_text(), re.M)
        assert headings == [rule["alert"], "Meaning", "Impact", "Diagnosis", "What to do"]


def test_the_pages_runbook_begins_with_the_pages_advice_for_every_unreadable_outcome():
    runbook = (ROOT / "alerts/runbooks/ParsewatchUnreadableAnswers.md").read_text()
    for outcome in (outcome for outcome in Outcome if outcome.understood is False):
        assert f"| `{outcome}` | {ADVICE[outcome]}" in runbook


def test_every_queried_name_exists():
    known = {metric.name + suffix for metric in METRICS for suffix in ("", "_bucket")}
    known |= {rule.get("record") for rule in RECORDS + ALERTS}
    counters = {name_of(metric) for metric in METRICS if f"{name_of(metric)}|" in RECORDS[0]["expr"]}
    counters |= {"start", "uncounted_calls"}
    for path in [*ROOT.glob("alerts/r*/*"), *ROOT.glob("dashboards/*.json"), ROOT / "docs/alerts.md"]:
        text = path.read_text("utf-8").replace('\\"', '"')
        assert set(re.findall(r"(?:\w+:)?parsewatch_\w+(?::\w+)?", text)) <= known, path
        assert set(re.findall(r'counter="(\w+)"', text)) <= counters, path


def test_prometheus_accepts_its_configuration():
    assert "SUCCESS" in finish([find("promtool"), "check", "config", ROOT / "alerts/prometheus.yml"]).stdout


def test_the_dashboards_use_real_units():
    units = pytest.importorskip("grafana_foundation_sdk.models.units", reason="the Grafana SDK needs Python 3.11")
    used = set(re.findall(r'"unit"(?:, "value")?: "(\w+)"', json.dumps(BOARDS)))
    assert used - {"string"} <= set(map(str, vars(units).values()))


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_every_panel_is_described_filtered_and_clear_of_the_others(board):
    panels = [each for panel in board["panels"] for each in panel.get("panels", [panel])]
    for panel in panels:
        assert panel["title"] and panel["description"] and panel["datasource"]["uid"] == "${datasource}"
        assert all('namespace=~"$namespace", job=~"$job"' in target["expr"] for target in panel["targets"])

    def cells(x, y, w, h):
        return itertools.product(range(x, x + w), range(y, y + h))

    covered = [cell for panel in panels for cell in cells(**panel["gridPos"])]
    assert (len(covered), max(x for x, _ in covered)) == (len(set(covered)), 23)


def test_each_outcome_has_a_colour_of_its_own_and_labels_stay_text():
    panels = {panel["title"]: panel for panel in BOARDS["step.json"]["panels"]}
    overrides = panels["Outcomes, per 5 minutes"]["fieldConfig"]["overrides"]
    colours = {each["matcher"]["options"]: each["properties"][0]["value"]["fixedColor"] for each in overrides}
    assert (set(colours), len(set(colours.values()))) == (set(Outcome), len(Outcome))
    as_text = {"matcher": {"id": "byType", "options": "string"}, "properties": [{"id": "unit", "value": "string"}]}
    assert all(as_text in each["fieldConfig"]["overrides"] for each in panels.values() if each["type"] == "table")
    assert panels["Quiet signals"]["collapsed"]


def test_compose_accepts_the_stack():
    if not shutil.which("docker-compose") and not (os.getenv("CI") and shutil.which("micromamba")):
        pytest.skip("docker-compose is not on PATH")
    services = json.loads(finish(["docker-compose", "config", "--format", "json"], cwd=ROOT).stdout)["services"]
    assert set(services) == {"demo", "prometheus", "alertmanager", "pushgateway", "grafana"}
    reporting = [value for name, value in services["grafana"]["environment"].items() if "ANALYTICS" in name]
    assert reporting == ["false"] * 3
    for service in services.values():
        assert service["healthcheck"]["test"] and all(port["host_ip"] == "127.0.0.1" for port in service["ports"])
        assert re.search(r":v?\d+\.\d+\.\d+", service.get("image") or service["build"]["dockerfile_inline"])
        assert all(os.path.exists(each["source"]) for each in service.get("volumes", []) if each["type"] == "bind")
