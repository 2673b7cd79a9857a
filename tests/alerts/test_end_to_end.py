"""Recorded answers, a real process, real Prometheus and Alertmanager, and a webhook."""

import json
import re
import time

import pytest
from support.processes import PARSEWATCH, ROOT, free_port, running, wait_until
from support.stack import stack

pytestmark = pytest.mark.xdist_group("end-to-end")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The job `demo` has its incident after 3 seconds. The job `my-app` is the same program, healthy for good."""
    sick, healthy = free_port(), free_port()
    demo = [*PARSEWATCH, "demo", "--serve", "--port"]
    with (
        stack(tmp_path_factory.mktemp("stack"), demo_port=sick, app_port=healthy) as started,
        running([*demo, sick, "--incident-after", 3]),
        running([*demo, healthy, "--incident-after", 1e9]),
    ):
        wait_until(lambda: started.notifications)
        yield started


def test_unreadable_answers_page_and_healthy_ones_deliver_nothing(real):
    # The page is the first notification; the other step's warning comes after its group's longer wait.
    wait_until(lambda: any(each["receiver"] == "/tickets" for each in real.notifications))
    wait_until(lambda: real.value('step:parsewatch_answers:recent{job="my-app", step="line_items"}') > 100)
    time.sleep(2)
    delivered = {
        (each["receiver"], *map(each["labels"].get, ("alertname", "job", "step"))) for each in real.notifications
    }
    assert delivered == {
        ("/pages", "ParsewatchUnreadableAnswers", "demo", "line_items"),
        ("/tickets", "ParsewatchRawValueShown", "demo", "review"),
    }
    assert real.query('ALERTS{alertname="ParsewatchAnswerLost", alertstate="firing"}'), "it fires, and is inhibited"
    assert not real.query('ALERTS{job="my-app", alertstate="firing"}')
    page = next(each for each in real.notifications if each["receiver"] == "/pages")
    assert re.match(r"[\d.]+% of the answers in step line_items", page["annotations"]["description"])


def filled(expr, step):
    values = {"$job": "demo", "$instance": ".+", "$step": step, "$__rate_interval": "1m", "$__range": "1h"}
    return re.sub(r"\$\w+", lambda variable: values[variable[0]], expr)


@pytest.mark.parametrize("name", ["overview", "step"])
def test_every_dashboard_query_finds_data(real, name):
    board = json.loads((ROOT / f"dashboards/{name}.json").read_text())
    for panel in board["panels"]:
        for target in panel.get("targets", []):
            queries = [filled(target["expr"], step) for step in ("line_items", "review")]
            found = wait_until(lambda queries=queries: [row for query in queries for row in real.query(query)], 30)
            assert all(row["value"][1] != "NaN" for row in found), panel["title"]
    for variable in board["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert {row["metric"][label] for row in real.query(filled(selector, ""))}


def test_every_runbook_query_runs(real):
    queries = [
        query
        for path in (ROOT / "alerts/runbooks").iterdir()
        for query in re.findall(r"```promql\n(.*?)```", path.read_text(), re.S)
    ]
    answered = [
        query
        for query in queries
        if any(real.query(query.replace("JOB", "demo").replace("STEP", step)) for step in ("line_items", "review"))
    ]
    assert len(answered) > len(queries) * 2 / 3
