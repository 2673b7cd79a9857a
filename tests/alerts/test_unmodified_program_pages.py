"""A program that has never heard of parsewatch, under `run`, with real Prometheus and Alertmanager."""

import pytest
from support.processes import PARSEWATCH, free_port, running, script, wait_until
from support.provider import provider
from support.stack import stack

pytestmark = pytest.mark.xdist_group("unmodified-pages")

APP = """
import itertools, json, sys, time
import openai

client = openai.OpenAI(base_url=sys.argv[1], api_key="none")

def items(prompt):
    completion = client.chat.completions.create(model="gpt-test", messages=[{"role": "user", "content": prompt}])
    try:
        return json.loads(completion.choices[0].message.content)["items"]
    except ValueError:
        return []

def orders(row):
    return items(f"good: row {row} as JSON")

def refunds(row):
    return items(f"fenced: row {row} as JSON")

for row in itertools.count():
    orders(row), refunds(row)
    time.sleep(0.05)
"""
# A loss waits 150 seconds for a retry, which the test need not.
IMPATIENT = "from parsewatch._calls import timing\ntiming.RETRY_SECONDS = 5"


def test_the_call_site_that_loses_its_answers_pages_and_the_other_does_not(tmp_path):
    port = free_port()
    script(tmp_path, IMPATIENT, "sitecustomize.py")
    with (
        provider() as url,
        stack(tmp_path, app_port=port) as real,
        running([*PARSEWATCH, "run", "--port", port, "--", *script(tmp_path, APP), url], PYTHONPATH=tmp_path),
    ):
        pages = wait_until(lambda: [each["labels"] for each in real.notifications if each["receiver"] == "/pages"], 180)
        assert {(each["alertname"], each["step"]) for each in pages} == {
            ("ParsewatchUnreadableAnswers", "app.refunds > app.items")
        }
        assert real.value('step:parsewatch_understood:ratio{step="app.orders > app.items"}') == 1
