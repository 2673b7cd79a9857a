"""Recorded answers, a real process, real Prometheus and Alertmanager, and a webhook."""

import re
import time

import pytest
from support.processes import PARSEWATCH, free_port, running, script, wait_until
from support.stack import stack
from support.timeline import counted, lost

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
    wait_until(lambda: {each["receiver"] for each in real.notifications} == {"/pages", "/tickets"})
    wait_until(lambda: real.value(counted(window="5m", job="my-app", step="line_items")) > 100)
    time.sleep(2)
    delivered = {
        (each["receiver"], *map(each["labels"].get, ("alertname", "job", "step"))) for each in real.notifications
    }
    assert delivered == {
        ("/pages", "ParsewatchUnreadableAnswers", "demo", "line_items"),
        ("/tickets", "ParsewatchRawValueShown", "demo", "review"),
    }
    assert not real.query('ALERTS{job="my-app", alertstate="firing"}')
    page = next(each for each in real.notifications if each["receiver"] == "/pages")
    said = r"\d+ of \d+ answers of step line_items were lost in the last 5m\. Top causes: .*prompt v2.* First: \w"
    assert re.match(said, page["annotations"]["description"])
    assert [rule for rule in real.rules() if rule["health"] == "err"] == []


def test_a_restart_of_prometheus_leaves_the_count_as_it_was(tmp_path):
    source = """
    import sys, time, parsewatch as pw
    pw.serve(int(sys.argv[1]))
    pw.read("[1")
    while True:
        pw.read("[1]")
        time.sleep(0.1)
    """
    port = free_port()
    with stack(tmp_path, app_port=port) as real, running([*script(tmp_path, source), port]):
        wait_until(lambda: real.value(lost("5m")))
        real.restart()
        answers = real.value(counted(window="5m"))
        wait_until(lambda: real.value(counted(window="5m")) > answers + 100)
        assert real.value(f"max_over_time({lost('5m')}[1h])") == real.value(lost("5m")) == 1
        assert real.value(f"max_over_time({lost('3h')}[1h])") == real.value(lost("3h")) == 1
        assert not real.query("count_over_time(ALERTS[1h])")
