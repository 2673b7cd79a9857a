"""An application that hides its failures, the real openai SDK, and real Prometheus and Alertmanager."""

import json

import pytest
from support.answers import GOOD, chat
from support.processes import free_port, http_server, running, script, wait_until
from support.stack import stack

pytestmark = pytest.mark.xdist_group("silent-failures")

APP = """
import itertools, json, sys, time
import openai
import parsewatch as pw

client = pw.instrument(openai.OpenAI(base_url=sys.argv[1], api_key="none"))

def ask(step, row):
    completion = client.chat.completions.create(model=step, messages=[{"role": "user", "content": f"row {row}"}])
    return completion.choices[0].message.content

def extract(step, row):
    try:
        return json.loads(ask(step, row))["items"]
    except Exception as error:
        pw.swallowed(error) if step == "fenced_and_reported" else None
        return []

def raises_its_own(step, row):
    try:
        return json.loads(ask(step, row))["items"]
    except openai.APIError:
        pass
    raise LookupError("nothing today")

def reads_a_fallback(step, row):
    try:
        text = ask(step, row)
    except openai.APIError:
        text = '{"items": []}'
    return pw.read(text).items

steps = dict.fromkeys(["healthy", "retried", "fenced", "fenced_and_reported"], extract)
steps |= {"down_and_raising": raises_its_own, "down_with_fallback": reads_a_fallback}
watched = {step: pw.watch(step, key="items")(function) for step, function in steps.items()}
pw.serve(int(sys.argv[2]))
for row in itertools.count():
    for step, function in watched.items():
        try:
            function(step, row)
        except LookupError:
            pass
    time.sleep(0.05)
"""


def respond(handler, body):
    step = json.loads(body)["model"]
    if step.startswith("down") or (step == "retried" and handler.headers["x-stainless-retry-count"] == "0"):
        handler.reply({"error": {"message": "down"}}, 500, retry_after_ms="1")
    else:
        handler.reply(chat(f"```json\n{GOOD}\n```" if step.startswith("fenced") else GOOD))


def test_a_parser_that_loses_every_answer_and_an_outage_both_page(tmp_path):
    port = free_port()
    with (
        http_server(respond) as provider,
        stack(tmp_path, app_port=port) as real,
        running([*script(tmp_path, APP), provider, port], log=tmp_path / "app.log"),
    ):

        def pages():
            paged = (each["labels"] for each in real.notifications if each["receiver"] == "/pages")
            return {labels["step"]: labels["alertname"] for labels in paged}

        wait_until(lambda: len(pages()) >= 4, 120)
        assert pages() == {
            "fenced": "ParsewatchNothingKept",
            "fenced_and_reported": "ParsewatchUnreadableAnswers",
            "down_and_raising": "ParsewatchUnreadableAnswers",
            "down_with_fallback": "ParsewatchUnreadableAnswers",
        }
        assert real.value('step:parsewatch_understood:ratio{step=~"healthy|retried"}') == 2
        assert not real.query('ALERTS{step=~"healthy|retried"}')
