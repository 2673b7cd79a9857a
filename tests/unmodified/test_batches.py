"""A program that collects its answers and parses them afterwards is counted like one that parses each at once."""

import json
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from support.metrics import fresh_metrics
from support.wire import ask

import parsewatch as pw
from _parsewatch_boot import parsers
from parsewatch._wire import taps

GOOD = '{"items": [{"name": "hex bolt", "qty": 4}]}'
FENCED, BARE_FENCE = f"```json\n{GOOD}\n```", f"```\n{GOOD}\n```"
MISTYPED, PROSE = GOOD.replace("4", '"a few"'), "Sorry, I cannot help with that."
TEXTS = [GOOD, FENCED, BARE_FENCE, MISTYPED, PROSE]


@pytest.fixture(autouse=True)
def parsers_are_heard(monkeypatch):
    monkeypatch.setattr(json.JSONDecoder, "raw_decode", json.JSONDecoder.raw_decode)
    monkeypatch.setattr(parsers, "listeners", [])
    taps.install()


class Item(BaseModel):
    name: str
    qty: int


class Order(BaseModel):
    items: list[Item]


validate = parsers.tapping_jsonschema(Order.model_validate)


def unfenced(text):
    return text.strip("`").removeprefix("json")


def strict(text):
    with suppress(ValueError):
        return json.loads(text)["items"]
    return []


def stripping(text):
    return strict(unfenced(text))


def second_try(text):
    with suppress(ValueError):
        return strict(text) or json.loads(unfenced(text))["items"]
    return []


def validating(text):
    with suppress(ValueError):
        validate(data := json.loads(text))
        return data["items"]
    return []


def reading(text):
    return pw.read(text, Order).items


def watched(text):
    return pw.watch("parse", answer_arg="text", key="items")(strict)(text)


each_parser = pytest.mark.parametrize("parse", [strict, stripping, second_try, validating, reading, watched])


def collected(texts):
    return [ask(text, f"Row {row}, as JSON") for row, text in enumerate(texts)]


def losses(metrics):
    pw.flush()
    lost = metrics.unreadable().get("false", 0) + metrics.total("nothing_kept_total")
    return metrics.total("answers_total"), lost


@each_parser
@settings(max_examples=25)
@given(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=8), st.booleans())
def test_equal_answers_are_each_counted_by_their_own_parse(parse, texts, is_in_a_watch):
    metrics = fresh_metrics()

    def job():
        return sum(not parse(text) for text in collected(texts))

    lost = (pw.watch("job")(job) if is_in_a_watch else job)()
    assert (losses(metrics), metrics.outcomes().get("unverified")) == ((len(texts), lost), None)


@each_parser
@pytest.mark.parametrize("pause", [0, 10, 600])
def test_a_batch_of_any_length_and_age_shows_what_its_parser_lost(parse, pause, wait, metrics):
    texts = [GOOD] * 70 + [FENCED] * 70 + [MISTYPED] * 3
    texts = collected(texts)
    wait(pause), wait(0)
    ask("Anything else", "Another question")
    random.Random(pause).shuffle(texts)
    lost = sum(not parse(text) for text in texts)
    assert losses(metrics) == (len(texts) + 1, lost)


def test_a_forgotten_answer_is_found_by_its_parsed_value(wait, metrics):
    (text,) = collected([FENCED])
    wait(600)
    pw.read(json.loads(unfenced(text)), key="items")
    assert losses(metrics) == (1, 0)


def test_forgotten_prose_that_is_tried_as_json_is_no_loss_and_can_still_be_read(wait, metrics):
    text = ask(PROSE, "Tell me")
    wait(600)
    strict(text), pw.read_text(text, str)
    assert losses(metrics) == (1, 0)


@pytest.mark.parametrize(("prompt", "lost"), [('Reply as {"items": [...]}', 1), ('Explain {"level": 3}', 0)])
def test_a_prompt_asks_for_json_by_showing_the_answers_keys(prompt, lost, metrics):
    strict(ask(FENCED, prompt))
    assert losses(metrics) == (1, lost)
