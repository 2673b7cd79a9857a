"""What the dashboards' and the runbooks' queries give in a real Prometheus, after a healthy hour and an incident."""

import json
import re

import numpy as np
import pytest
from support.answers import CUT, GOOD, INVALID, chat, read
from support.backfill import History, ask
from support.processes import ROOT
from support.promtool import shipped
from support.timeline import Timeline
from support.traffic import answer, batch

import parsewatch as pw

pytestmark = pytest.mark.xdist_group("dashboards")

MINUTES = 80
TIMES = 1_700_000_100 + 60 * np.arange(MINUTES + 1)
BOARDS = {path.stem: json.loads(path.read_text("utf-8")) for path in (ROOT / "dashboards").glob("*.json")}
PANELS = {
    (name, each["title"]): each
    for name, board in BOARDS.items()
    for panel in board["panels"]
    for each in panel.get("panels", [panel])
}


def everything(number):
    """Loses 55% in its last ten minutes, and uses every signal."""
    is_new = number >= 20 * (MINUTES - 9)
    options = {"prompt_version": "1.10" if is_new else "1.1", "expect_speak": (0.1, 0.5), "max_attempts": 2}
    with pw.watch("extract", **options):
        read(chat(CUT, "length") if is_new and number % 20 < 11 else chat(GOOD))
        pw.kept("filter", 2, 1), pw.spoke(number % 4 == 0), pw.display({"raw": 1})
        pw.distances(range(1, 11)), pw.rules({"live": True, "dead": False})


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    timeline = Timeline(None, MINUTES).steady(everything, 20, job="orders")
    timeline.steady(lambda n: answer(GOOD), 100, job="sibling")
    timeline.steady(lambda n: answer(INVALID if n > 700 else GOOD, step="emptied"), job="crm")
    timeline.steady(lambda n: answer(CUT if n % 5 < 2 else GOOD, step="quiet"), 1 / 7, job="thin", end=71)
    timeline.steady(lambda n: pw.record("unverified", step="bare"), job="chat")
    timeline.process(batch(30, 40, 62, step="import"), start=62, end=64, job="nightly")
    series = {
        name: np.array([each.replace("stale", "nan") for each in values], float)
        for name, values in timeline.series.items()
    }
    series |= {name: values + TIMES[0] * (values > 0) for name, values in series.items() if "timestamp" in name}
    history = History(tmp_path_factory.mktemp("history"), TIMES)
    history.add(series)
    history.evaluate(shipped())
    with history.serving() as url:
        yield url


def results(url, target, **variables):
    values = {"__interval": "59s", "__rate_interval": "4m", **variables}
    query = re.sub(r"\$([a-z_]+)", lambda variable: values.get(variable[1], ".*"), target["expr"])
    if target["instant"]:
        return [
            (each["metric"], float(each["value"][1]))
            for each in ask(url, "query", query=query, time=TIMES[-1])["result"]
        ]
    found = ask(url, "query_range", query=query, start=TIMES[0], end=TIMES[-1], step=60)["result"]
    return [(each["metric"], max(float(value) for _, value in each["values"])) for each in found]


@pytest.fixture
def shown(prometheus):
    """For each query of a panel, its value or a graph's highest, by the given labels."""

    def show(board, title, *labels, **variables):
        found = (results(prometheus, target, **variables) for target in PANELS[board, title]["targets"])
        return [
            {" ".join(metric.get(name, "") for name in labels): round(value, 2) for metric, value in each}
            for each in found
        ]

    return show


def test_the_overview_says_how_bad_each_job_and_step_is_now_and_since_when(shown):
    burn, bad, _, _, _, since = shown("overview", "Steps, worst first", "job", "step")
    assert bad == {
        "orders extract": 0.55,
        "sibling extract": 0,
        "crm emptied": 1,
        "thin quiet": 0.4,
        "nightly import": 0.75,
    }
    assert burn["orders extract"] == 11
    assert {step: (at / 1000 - TIMES[0]) / 60 for step, at in since.items()} == {
        "orders extract": 73,
        "crm emptied": 73,
        "nightly import": 64,
    }
    assert shown("overview", "Pages") == [{"": 3}]


def test_the_overview_names_the_top_cause(shown):
    causes = shown("overview", "Steps, worst first", "job", "cause")[4]
    assert {"orders truncated · gpt-test · 1.10": 55, "crm nothing kept at validation": 50}.items() <= causes.items()


def test_pages_rank_above_tickets(shown):
    rank = shown("overview", "Firing alerts", "alertname", "job")[0]
    assert (rank["ParsewatchNothingKept crm"], rank["ParsewatchRawValueShown orders"]) == (2, 1)


def test_the_graphs_show_a_batch_job_and_a_quiet_step_and_leave_out_an_unchecked_one(shown):
    (peaks,) = shown("overview", "Bad answers, by step", "step")
    assert (peaks["import"], peaks["quiet"], "bare" in peaks) == (0.75, 1, False)
    assert shown("step", "Outcomes, per 5 minutes", "outcome", step="import") == [
        {"unbalanced_json": 30},
        {"ok": 10},
        {},
    ]
    assert shown("step", "Causes now", "outcome", step="import") == [{"unbalanced_json": 30}]


def test_the_job_variable_separates_steps_of_one_name(shown):
    assert [shown("step", "Bad answers now", step="extract", job=job) for job in ("orders", "sibling")] == [
        [{"": 0.55}],
        [{"": 0}],
    ]


@pytest.mark.parametrize("panel", [key for key in PANELS if key[1] != "Latency"], ids=" ".join)
def test_every_query_finds_data(prometheus, panel):
    for target in PANELS[panel]["targets"]:
        found = [
            value for step in ("extract", "emptied", "bare") for _, value in results(prometheus, target, step=step)
        ]
        assert (found or target.get("legendFormat") == "retried") and np.isfinite(found).all(), target["expr"]


def test_the_variables_and_the_latency_panel_run(prometheus, shown):
    selector = re.fullmatch(r"label_values\((.*), step\)", BOARDS["step"]["templating"]["list"][-1]["query"])[1]
    assert {
        labels["step"] for labels, _ in results(prometheus, {"expr": selector, "instant": True}, job="nightly")
    } == {"import"}
    assert shown("step", "Latency", step="extract") == [{}, {}], "timelines leave durations out"


def test_every_runbook_query_runs(prometheus):
    texts = (path.read_text() for path in (ROOT / "alerts/runbooks").iterdir())
    queries = [query for text in texts for query in re.findall(r"```promql\n(.*?)```", text, re.S)]
    filled = (query.replace("JOB", "orders").replace("STEP", "extract") for query in queries)
    assert sum(bool(results(prometheus, {"expr": query, "instant": True})) for query in filled) > len(queries) * 2 / 3
