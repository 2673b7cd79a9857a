"""The rules, runbooks, dashboards and compose file, checked as far as they can be without Grafana or Docker."""

import itertools
import json
import os
import re
import runpy
import shutil

import pytest
import yaml
from support.processes import ROOT, finish
from support.tools import find

from parsewatch import Outcome
from parsewatch._metrics.catalogue import METRICS

ALERTS, RECORDS = (
    yaml.safe_load((ROOT / f"alerts/rules/{name}.yml").read_text())["groups"][0]["rules"]
    for name in ("alerts", "recording")
)
NAMES = sorted({rule["alert"] for rule in ALERTS})
BOARDS = {path.name: json.loads(path.read_text()) for path in sorted((ROOT / "dashboards").glob("*.json"))}


@pytest.mark.parametrize("name", NAMES)
def test_each_alert_passes_its_promtool_tests_and_has_a_runbook(name):
    finish([find("promtool"), "test", "rules", ROOT / f"alerts/tests/{name}.yml"])
    for annotations in (rule["annotations"] for rule in ALERTS if rule["alert"] == name):
        runbook = (ROOT / annotations["runbook_url"]).read_text()
        assert re.findall("^#+ (.*)", runbook, re.M) == [name, "Meaning", "Impact", "Diagnosis", "What to do"]
        assert "$value" in annotations["description"]


def test_the_pages_runbook_covers_every_unreadable_outcome():
    runbook = (ROOT / "alerts/runbooks/ParsewatchUnreadableAnswers.md").read_text()
    assert [outcome for outcome in Outcome if outcome.understood is False and f"`{outcome}`" not in runbook] == []


def test_every_queried_name_exists():
    known = {metric.name + suffix for metric in METRICS for suffix in ("", "_bucket")} | {
        rule["record"] for rule in RECORDS
    }
    counters = {metric.family.removeprefix("parsewatch_") for metric in METRICS} | {"start"}
    for path in [*ROOT.glob("alerts/r*/*"), *ROOT.glob("dashboards/*.json")]:
        text = path.read_text().replace('\\"', '"')
        assert set(re.findall(r"(?:\w+:)?parsewatch_\w+(?::\w+)?", text)) <= known, path
        assert set(re.findall(r'counter="(\w+)"', text)) <= counters, path


def test_prometheus_accepts_its_configuration():
    assert "SUCCESS" in finish([find("promtool"), "check", "config", ROOT / "alerts/prometheus.yml"]).stdout


def test_the_committed_dashboards_are_current_and_use_real_units():
    units = pytest.importorskip("grafana_foundation_sdk.models.units", reason="the Grafana SDK needs Python 3.11")
    assert set(re.findall(r'"unit"(?:, "value")?: "(\w+)"', json.dumps(BOARDS))) <= set(map(str, vars(units).values()))
    rendered = runpy.run_path(str(ROOT / "dashboards/generate.py"))["render"]()
    assert {name: json.loads(text) for name, text in rendered.items()} == BOARDS, "run `make dashboards`"


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_dashboards_follow_the_linters_conventions(board):
    source, job, instance, *_ = board["templating"]["list"]
    assert (source["name"], source["type"], source["query"], board["editable"]) == (
        "datasource",
        "datasource",
        "prometheus",
        False,
    )
    for variable, name in ((job, "job"), (instance, "instance")):
        assert (variable["name"], variable["multi"], variable["allValue"], variable["refresh"]) == (name, True, ".+", 2)
    for panel in (panel for panel in board["panels"] if panel["type"] != "row"):
        assert panel["title"] and panel["description"]
        assert panel["fieldConfig"]["defaults"]["unit"]
        assert panel["datasource"]["uid"] == "${datasource}"
        for expr in (target["expr"] for target in panel["targets"]):
            assert 'job=~"$job"' in expr and 'instance=~"$instance"' in expr
            assert all(window == "$__rate_interval" for window in re.findall(r"rate\([^\[]*\[([^\]]*)", expr))


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_no_panels_overlap(board):
    def cells(x, y, w, h, **_):
        return itertools.product(range(x, x + w), range(y, y + h))

    covered = [cell for panel in board["panels"] for cell in cells(**panel["gridPos"])]
    assert (len(covered), max(x for x, _ in covered)) == (len(set(covered)), 23)


def test_understood_is_green_and_unreadable_red_and_the_overview_links_to_the_step():
    panel = next(panel for panel in BOARDS["step.json"]["panels"] if panel["title"] == "Outcomes")
    colours = {
        each["matcher"]["options"]: each["properties"][0]["value"]["fixedColor"]
        for each in panel["fieldConfig"]["overrides"]
    }
    assert all(
        colours[outcome].endswith({True: "green", False: "red", None: "yellow"}[outcome.understood])
        for outcome in Outcome
    )
    assert f"/d/{BOARDS['step.json']['uid']}?var-step=" in json.dumps(BOARDS["overview.json"])


def test_compose_accepts_the_stack():
    if not shutil.which("docker-compose") and not (os.getenv("CI") and shutil.which("micromamba")):
        pytest.skip("docker-compose is not on PATH")
    services = json.loads(finish(["docker-compose", "config", "--format", "json"], cwd=ROOT).stdout)["services"]
    assert set(services) == {"demo", "prometheus", "alertmanager", "pushgateway", "grafana"}
    for service in services.values():
        assert service["healthcheck"]["test"] and all(port["host_ip"] == "127.0.0.1" for port in service["ports"])
        assert re.search(r":v?\d+\.\d+\.\d+", service.get("image") or service["build"]["dockerfile_inline"])
        assert all(os.path.exists(each["source"]) for each in service.get("volumes", []) if each["type"] == "bind")
