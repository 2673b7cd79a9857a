"""A program that collects its answers and parses them afterwards is counted like one that parses each at once."""

import json
import random
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from support.metrics import fresh_metrics
from support.wire import ask

import parsewatch as pw
from _parsewatch_boot import parsers
from parsewatch._calls.book import book
from parsewatch._reading.reply import Reply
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


def same_line_again(text):
    return strict(text) or strict(unfenced(text))


def validating_json(text, model=Order):
    heard = parsers.pydantic_plugin.new_schema_validator(
        model.__pydantic_core_schema__, model, SimpleNamespace(module="app")
    )[1]
    heard.on_enter(text)
    try:
        items, tell = model.model_validate_json(text), partial(heard.on_success, None)
    except ValueError as error:
        items, tell = [], partial(heard.on_error, error)
    return tell() or items


def one_of_two_models(text):
    return validating_json(text, Item) or validating_json(text)


def validating(text):
    with suppress(ValueError):
        validate(data := json.loads(text))
        return data["items"]
    return []


def reading(text):
    return pw.read(text, Order).items


def watched(text):
    return pw.watch("parse", answer_arg="text", key="items")(strict)(text)


each_parser = pytest.mark.parametrize(
    "parse",
    [strict, stripping, second_try, same_line_again, validating, validating_json, one_of_two_models, reading, watched],
)


def collected(texts):
    return [ask(text, f"Row {row}, as JSON") for row, text in enumerate(texts)]


def forget_the_old():
    """As the next request would."""
    book.memory.revive(Reply("Something else"))


def losses(metrics):
    pw.flush()
    lost = metrics.unreadable().get("false", 0) + metrics.total("nothing_kept_total")
    return metrics.total("answers_total"), lost


@each_parser
@settings(max_examples=25)
@given(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=8), st.booleans(), st.sampled_from([0, 0, 10, 600]))
def test_equal_answers_are_each_counted_by_their_own_parse(parse, wait, texts, is_in_a_watch, pause):
    metrics = fresh_metrics()

    def job():
        answers = collected(texts)
        wait(pause), forget_the_old()
        return [not parse(text) for text in answers]

    are_lost = (pw.watch("job")(job) if is_in_a_watch else job)()
    assert losses(metrics) == (len(texts), sum(are_lost))
    assert pause or "unverified" not in metrics.outcomes()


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


@pytest.mark.parametrize("pause", [0, 10, 600])
@pytest.mark.parametrize("fenced", [FENCED, "```json\n[]\n```"])
def test_a_second_pass_over_the_failures_mends_them(fenced, pause, wait, metrics):
    texts = collected([fenced] * 4)
    wait(pause), forget_the_old()
    for text in texts:
        with suppress(ValueError):
            json.loads(text)
    for text in texts:
        json.loads(unfenced(text))
    assert losses(metrics) == (4, 0)


@pytest.mark.parametrize("pause", [0, 10, 600])
def test_json_lines_that_are_first_tried_whole_are_no_loss(pause, wait, metrics):
    (text,) = collected([f"{GOOD}\n{MISTYPED}"])
    wait(pause), forget_the_old()
    assert strict(text) or [json.loads(line) for line in text.splitlines()]
    assert losses(metrics) == (1, 0)


@pytest.mark.parametrize("pause", [0, 10, 600])
def test_a_stripped_fence_does_not_mend_a_twin_with_a_trailing_comma(pause, wait, metrics):
    texts = collected([GOOD.replace("4}", "4,}"), FENCED, PROSE])
    wait(pause), forget_the_old()
    assert [bool(stripping(text)) for text in texts] == [False, True, False]
    assert losses(metrics) == (3, 2)


def test_a_second_reading_in_a_call_is_not_taken_for_a_forgotten_twins(wait, metrics):
    collected([GOOD])
    wait(600), forget_the_old()
    with pw.watch("step"):
        text = ask(GOOD)
        assert pw.read(text, key="other").items or pw.read(text, key="items").items
    assert losses(metrics) == (2, 0)


def test_a_bare_twin_that_was_parsed_late_takes_no_later_second_try(wait, metrics):
    for row, answer in enumerate([GOOD, FENCED]):
        text = ask(answer, f"Row {row}, as JSON")
        wait(8), same_line_again(text)
    assert losses(metrics) == (2, 0)


def test_a_twin_that_was_parsed_at_once_hides_no_late_failure(wait, metrics):
    fenced = ask(FENCED, "As JSON")
    strict(ask(GOOD, "Another, as JSON"))
    wait(600), forget_the_old(), strict(fenced)
    assert losses(metrics) == (2, 1)


@pytest.mark.parametrize("prose", [PROSE, f"Set it to {GOOD} and restart."])
def test_forgotten_prose_that_is_tried_as_json_is_no_loss_and_can_still_be_read(prose, wait, metrics):
    text = ask(prose, "Tell me")
    wait(600), forget_the_old()
    strict(text), pw.read_text(text, str)
    assert losses(metrics) == (1, 0)


@pytest.mark.parametrize(
    ("prompt", "answer", "lost"),
    [
        ('Reply as {"items": [...]}', FENCED, 1),
        ('Explain {"level": 3}', FENCED, 0),
        ('Explain {"level": 3}', 'With {"level": 3}, the program logs only its errors.', 0),
    ],
)
def test_a_prompt_asks_for_json_by_showing_the_answers_keys(prompt, answer, lost, metrics):
    strict(ask(answer, prompt))
    assert losses(metrics) == (1, lost)
