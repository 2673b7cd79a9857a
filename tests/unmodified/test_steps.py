"""A call site is a step, and a watch or a verb that is added to the program wins."""

import json

import pytest
from support.processes import script
from support.provider import ASK, run_unmodified

from parsewatch._report import words
from parsewatch._report.summary import of_exposition

SITES = """
import asyncio, concurrent.futures, multiprocessing, sys
import openai, pydantic
from asking import URL, ask, body

class Order(pydantic.BaseModel):
    items: list[dict]

class Billing:
    def extract(self):
        return [ask("good: a secret") for _ in range(1)]

def typed():
    openai.OpenAI(base_url=URL, api_key="none").chat.completions.parse(**body("good"), response_format=Order)

def titled_by_the_prompt():
    ask("good", response_format={"type": "json_schema", "json_schema": {"name": "a secret", "schema": {}}})

def threads():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(ask, ["good: 1", "good: 2"]))

async def tasks():
    async with openai.AsyncOpenAI(base_url=URL, api_key="none") as client:
        await asyncio.gather(*(client.chat.completions.create(**body(f"good: {n}")) for n in range(2)))
    await asyncio.to_thread(ask, "good")

def anywhere(_=None):
    ask("good")

if __name__ == "__main__":
    Billing().extract(), typed(), titled_by_the_prompt(), threads(), asyncio.run(tasks()), anywhere()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.map(anywhere, [1])
"""


def test_a_step_is_named_after_its_call_site_in_every_thread_task_and_process(tmp_path):
    metrics, _ = run_unmodified(tmp_path, SITES)
    steps = {step.replace("Billing.", ""): count for step, count in metrics.by("answers_total", "step").items()}
    assert steps == {
        "app.extract > asking.ask": 1,
        "app.typed [Order]": 1,
        "app.titled_by_the_prompt > asking.ask": 1,
        "app.threads > asking.ask": 2,
        "app.tasks": 2,
        "app.tasks > asking.ask": 1,
        "app.anywhere > asking.ask": 2,
    }


PACKAGE = """
import asyncio

def traced(function):
    async def wrapper(text):
        return function(text)
    return wrapper

def add(text):
    return asyncio.run(traced(ask)(text))
"""


def test_a_site_in_an_installed_package_is_named_with_the_applications_caller(tmp_path):
    (package := tmp_path / "site-packages/memories").mkdir(parents=True)
    script(package, ASK + PACKAGE, "store.py")
    source = """
    import sys
    sys.path.append("site-packages")
    from memories import store
    def remember(): store.add("good")
    remember()
    """
    metrics, _ = run_unmodified(tmp_path, source)
    assert metrics.by("answers_total", "step") == {"app.remember > memories.add > memories.ask": 1}


def test_a_watch_or_a_verb_names_the_step_and_counts_nothing_twice(tmp_path):
    source = """
    import concurrent.futures, json
    import parsewatch as pw
    from asking import ask

    @pw.watch("watched", key="items")
    def watched(prompt):
        try:
            return json.loads(ask(prompt))["items"]
        except Exception as error:
            pw.swallowed(error)
            return []

    @pw.watch("parser", answer_arg="text", key="items")
    def parser(text):
        return json.loads(text)["items"]

    @pw.watch("threaded", key="items")
    def threaded():
        with concurrent.futures.ThreadPoolExecutor() as pool:
            pool.submit(ask, "misnamed: threaded").result()

    for prompt in ("good", "fenced", "misnamed", "down"):
        watched(prompt)
    parser(ask("good: parser"))
    threaded()
    pw.read(ask("fenced: read"), key="items", step="read")
    pw.read(json.loads(ask("misnamed: parsed")), key="items", step="read")
    """
    metrics, _ = run_unmodified(tmp_path, source)
    assert {step: metrics.outcomes(step=step) for step in metrics.by("answers_total", "step")} == {
        "watched": {"ok": 1, "parser_failed": 1, "missing_key": 1, "provider_error": 1},
        "parser": {"ok": 1},
        "threaded": {"missing_key": 1},
        "read": {"ok": 1, "missing_key": 1},
    }


def test_capture_keeps_the_prompt_and_the_answer_of_a_loss(tmp_path):
    source = """
    import json
    from asking import ask
    def extract(prompt):
        try:
            return json.loads(ask(prompt, temperature=0))
        except ValueError:
            return {}
    extract("good: JSON please"), extract("fenced: JSON please")
    """
    run_unmodified(tmp_path, source, PARSEWATCH_CAPTURE=tmp_path / "fixtures")
    (fixture,) = [json.loads(path.read_text()) for path in (tmp_path / "fixtures").rglob("*.json")]
    assert (fixture["step"], fixture["outcome"]) == ("app.extract > asking.ask", "parser_failed")
    assert fixture["text"].startswith("Here you go")
    assert fixture["prompt"] == [{"role": "user", "content": "fenced: JSON please"}]
    assert fixture["params"] == {"model": "gpt-test", "temperature": 0}


@pytest.mark.parametrize(("option", "step"), [("", "app.extract > asking.ask"), ("answer_arg='text'", "items")])
def test_a_watch_on_the_parser_counts_no_answer_again_and_leaves_no_empty_step(option, step, tmp_path):
    source = f"""
    import json, parsewatch as pw
    from asking import ask
    @pw.watch("items", key="items", {option})
    def parse(text):
        try:
            return json.loads(text)["items"]
        except ValueError:
            return []
    def extract(prompt):
        return parse(ask(prompt))
    extract("good: 1"), extract("fenced: 2")
    """
    metrics, _ = run_unmodified(tmp_path, source)
    assert metrics.by("answers_total", "step") == {step: 2}
    assert metrics.outcomes() == {"ok": 1, "parser_failed": 1}
    assert all(each.answers or each.results for each in of_exposition(metrics.text()).steps)


def test_a_watched_parser_that_makes_nothing_of_valid_json_still_shows(tmp_path):
    source = """
    import json, parsewatch as pw
    from asking import ask
    pw.watch("items", key="items")(lambda text: json.loads(text).get("items", []))(ask("misnamed: 1"))
    """
    metrics, _ = run_unmodified(tmp_path, source)
    assert (metrics.total("answers_total"), metrics.by("empty_parses_total", "step")) == (1, {"items": 1})
    (parser,) = (each for each in of_exposition(metrics.text()).steps if each.name == "items")
    assert (
        words.verdict(parser).words == "most calls return nothing" and "answer_arg=" in words.quiet_signals(parser)[0]
    )


def test_a_watched_function_that_is_heard_to_parse_an_answer_adds_none(tmp_path):
    source = """
    import json, parsewatch as pw
    from asking import ask
    for prompt in ("good: JSON", "fenced: JSON"):
        text = ask(prompt)
        @pw.watch("items")
        def parse():
            try:
                return json.loads(text)["items"]
            except ValueError:
                return []
        parse()
    """
    metrics, _ = run_unmodified(tmp_path, source)
    assert (metrics.outcomes(), metrics.total("empty_parses_total")) == ({"ok": 1, "parser_failed": 1}, 0)
