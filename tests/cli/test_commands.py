"""demo, status and export, and every command's help."""

import json
from pathlib import Path

import pytest
import yaml
from support.answers import CUT, GOOD, read
from support.processes import PARSEWATCH, ROOT, finish, free_port, http_server, running, wait_until
from support.tools import find

import parsewatch as pw


@pytest.mark.parametrize("command", ["demo", "run", "status", "read", "replay", "scan", "export"])
def test_help_has_an_example(cli, command):
    assert f"parsewatch {command}" in cli(command, "--help").partition("Example:")[2]


def test_demo_tells_nothing_found_from_unreadable_and_exports_nowhere(tmp_path):
    done = finish(
        [*PARSEWATCH, "demo", "--json"], PARSEWATCH_TEXTFILE=tmp_path / "out.prom", PARSEWATCH_CAPTURE=tmp_path
    )
    figures = json.loads(done.stdout)
    assert (figures["step"], figures["answers"], figures["causes"][0]["outcome"]) == (
        "orders.line_items",
        384,
        "truncated",
    )
    assert figures["lost"] > 200 and figures["program_output"].endswith("no errors.")
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])


@pytest.fixture
def endpoint(metrics):
    for answer in (GOOD, GOOD, GOOD, CUT):
        read(answer, step="sick")
        read(GOOD, step="[bold]fine")
        pw.spoke(answer is GOOD, step="agent")
    pw.watch("bare")(sorted)([1])
    pw.rules({"live": True, "dead": False}, step="agent")
    pw.distances([0.8] + [1.0] * 9, step="agent")
    with http_server(
        lambda handler, body: handler.reply(metrics.text().encode() * (handler.path == "/metrics"))
    ) as url:
        yield url


def test_status_puts_the_worst_step_first(cli, endpoint):
    steps = json.loads(cli("status", endpoint, "--json"))["steps"]
    by_name = {step["step"]: step for step in steps}
    assert (steps[0]["step"], steps[0]["understood_ratio"], by_name["bare"]["understood_ratio"]) == ("sick", 0.75, None)
    agent = by_name["agent"]
    assert (agent["speak_rate"], agent["dead_rules"], agent["mean_spread"]) == (0.75, ["dead"], pytest.approx(0.2))
    table = cli("status", endpoint.removeprefix("http://"))
    assert "[bold]fine" in table and "Of 2 rules, it never matched dead." in table


def test_status_watch_refreshes(endpoint, tmp_path):
    with running([*PARSEWATCH, "status", endpoint, "--watch"], log=(log := tmp_path / "log")):
        wait_until(lambda: "sick" in log.read_text())
        read(GOOD, step="newcomer")
        assert wait_until(lambda: "newcomer" in log.read_text())


def test_status_names_what_is_wrong(cli, endpoint):
    assert "has no parsewatch metrics" in cli("status", f"{endpoint}/other", status=2)
    assert "Connection refused" in cli("status", f"127.0.0.1:{free_port()}", status=2)


def test_export_writes_working_files_and_overwrites_nothing_unasked(cli):
    cli("export", "out", "--kubernetes", "--runbook-url", "https://wiki.example/llm/")
    finish([find("promtool"), "check", "config", "out/alerts/prometheus.yml"])
    groups = [
        yaml.safe_load(Path(f"out/alerts/rules/{name}.yml").read_text())["groups"][0]
        for name in ("recording", "alerts")
    ]
    assert yaml.safe_load(Path("out/kubernetes/prometheusrule.yml").read_text())["spec"]["groups"] == groups
    assert (
        groups[1]["rules"][1]["annotations"]["runbook_url"] == "https://wiki.example/llm/ParsewatchUnreadableAnswers.md"
    )
    boards = yaml.safe_load(Path("out/kubernetes/dashboards.yml").read_text())["data"]
    assert boards["parsewatch-step.json"] == (ROOT / "dashboards/step.json").read_text()

    (edited := Path("out/alerts/alertmanager.yml")).write_text("mine")
    assert "--force" in cli("export", "out", status=2)
    assert edited.read_text() == "mine"
    cli("export", "out", "--force")
    assert edited.read_text() != "mine"


@pytest.mark.parametrize("grafana", ["https://g.example/ops/", "https://g.example/ops/d/parsewatch-step/x?orgId=1"])
def test_export_groups_by_other_labels_and_links_to_another_grafana(cli, grafana):
    cli("export", "out", "--by", "env, service,step", "--dashboard-url", grafana)
    finish([find("promtool"), "check", "config", "out/alerts/prometheus.yml"])
    for name in (
        "alerts/alertmanager.yml",
        "alerts/rules/recording.yml",
        "alerts/rules/alerts.yml",
        "dashboards/step.json",
    ):
        text = Path("out", name).read_text("utf-8")
        assert "env, service, step" in text and "namespace" not in text
    assert "https://g.example/ops/d/parsewatch-step?from" in Path("out/alerts/rules/alerts.yml").read_text()


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [
        ("--by", "job) or vector(1", "takes label names"),
        ("--by", "job,model", "cannot take model"),
        ("--by", ",", "at least one label"),
        ("--dashboard-url", "grafana", "a whole URL"),
        ("--dashboard-url", "https://g.example/{{ . }}", "a plain URL"),
    ],
)
def test_export_refuses_what_would_break_the_rules(cli, option, value, said):
    assert said in cli("export", "out", option, value, status=2)
    assert not Path("out").exists()
