"""A watched function that is given an answer which was seen on the wire, and asks no model, adds no answer."""

import gc
import json
import weakref
from dataclasses import dataclass

import pytest
from pydantic import BaseModel
from support.answers import CUT, EMPTY, GOOD, chat
from support.wire import ask

import parsewatch as pw


@dataclass(slots=True)
class Job:
    answer: str


class Message(BaseModel):
    content: str


def history(text):
    return {"messages": [Message(content=each) for each in [*map(str, range(100)), text]]}


def counted(metrics):
    pw.flush()
    return metrics.total("answers_total"), metrics.total("empty_parses_total")


@pytest.mark.parametrize("holder", [str, chat, Job, history, lambda text: {"a": (text,)}])
@pytest.mark.parametrize("shape", [{}, {"key": "items"}], ids=["bare", "shaped"])
@pytest.mark.parametrize("seconds", [0, 600])
def test_wherever_the_text_is_among_its_arguments(holder, shape, seconds, wait, metrics):
    texts = [ask(json.dumps({"items": [number]}), f"row {number}") for number in range(5)]
    wait(seconds)
    for text in texts:
        pw.watch("parse", **shape)(lambda first, given: [1])(None, given=holder(text))
    assert (counted(metrics), metrics.results(step="parse")) == ((5, 0), {"unobserved": 5})


def test_nor_does_one_that_is_given_its_value_or_is_inside_a_watch(metrics):
    text = '{"items": ["the long anchor bolt"]}'
    check = pw.watch("check")(lambda data: [1])
    pw.watch("around")(lambda data: check(data))(json.loads(ask(text)))
    pw.watch("asks")(lambda: check(ask(GOOD)))()
    assert counted(metrics) == (2, 0)


@pytest.mark.parametrize(
    ("reply", "shape", "empty_parses"),
    [
        (GOOD, {}, 1),
        (GOOD, {"key": "things"}, 1),
        ("Nothing that JSON could say.", {}, 1),
        (EMPTY, {}, 0),
        ('{"items": [], "note": "none"}', {"key": "items"}, 0),
        (chat(CUT, "length"), {}, 0),
    ],
)
def test_returning_nothing_shows_unless_the_answer_explains_it(reply, shape, empty_parses, metrics):
    pw.watch("parse", **shape)(lambda text: [])(ask(reply))
    assert (counted(metrics), metrics.outcomes(step="parse")) == ((1, empty_parses), {})


def test_a_function_that_is_given_something_else_still_stands_for_an_unseen_answer(metrics):
    ask(GOOD)
    pw.watch("local")(lambda *words: [])("a report on bolts", "bolt", "")
    assert metrics.outcomes(step="local") == {"unexplained_empty": 1}


def test_its_arguments_run_no_code_and_are_not_kept(metrics):
    touched = []

    class Lazy:
        def __getattribute__(self, name):
            touched.append(name)

    ask(GOOD)
    gone = weakref.ref(lazy := Lazy())
    call = pw.watch("local")(lambda *_: pw.current())(lazy, [lazy])
    del lazy
    gc.collect()
    assert (touched, gone(), metrics.problems()) == ([], None, set()) and call is not None


def test_an_answer_that_is_kept_stands_for_one_call_of_a_step(wait, metrics):
    job = Job(ask(EMPTY))
    for _ in range(20):
        pw.watch("local")(lambda job, document: [])(job, "a report"), wait(60)
    assert metrics.outcomes(step="local") == {"unexplained_empty": 19}
