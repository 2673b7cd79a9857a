"""How long attempts wait, and that they are bounded in time, number and bytes."""

import gc
import json
import threading
import time
import tracemalloc
import weakref
from contextlib import nullcontext, suppress

import pytest
from support.answers import CUT, GOOD, PROSE, chat, chat_chunks, plain_parser, read
from support.processes import wait_until
from support.wire import ask, post, stream

import parsewatch as pw
from parsewatch._calls import shelf

LIMIT = chat(CUT, "length")
where_nothing_ends = pytest.mark.parametrize("call", [nullcontext, lambda: pw.watch("step")], ids=["outside", "long"])


@where_nothing_ends
def test_a_completion_is_counted_in_5_seconds_and_lost_in_150(call, wait, metrics):
    with call():
        ask(LIMIT, "a")
        post(500, "b")
        assert metrics.outcomes() == {}
        wait(4.5)
        assert (metrics.outcomes(), metrics.unreadable()) == ({"truncated": 1}, {})
        wait(145)
        assert (metrics.outcomes(), metrics.unreadable()) == ({"truncated": 1, "provider_error": 1}, {"false": 2})


@where_nothing_ends
def test_a_retry_after_a_long_back_off_still_recovers(call, wait, metrics):
    with call():
        ask(LIMIT)
        wait(120)
        ask(GOOD)
        wait(4.5)
        assert metrics.unreadable() == {"true": 1}


def test_the_real_clock_counts_and_then_stops(metrics):
    ask(GOOD)
    started = time.monotonic()
    assert wait_until(metrics.outcomes) == {"unverified": 1}
    assert time.monotonic() - started > 3
    wait_until(lambda: "parsewatch-clock" not in [thread.name for thread in threading.enumerate()])


def test_outside_a_watch_a_request_is_a_call_and_a_verb_counts_it_at_once(metrics):
    assert read(ask(LIMIT)).outcome == "truncated"
    site = "support.wire.ask > support.wire.post"
    assert metrics.outcomes(step=site) == {"truncated": 1}
    read(ask(GOOD, "another"), step="named")
    pw.flush()
    assert (metrics.results(step=site), metrics.results(step="named")) == ({"swallowed": 1}, {"clean": 1})


@pytest.mark.parametrize("one_try", [lambda: post(500), lambda: ask(LIMIT), lambda: read(CUT)])
def test_an_endless_retry_loop_keeps_losing(one_try, wait, metrics):
    with pw.watch("step", retrying=True):
        for _ in range(70):
            one_try()
            wait(10)
        assert metrics.unreadable()["false"] >= 4


@pytest.mark.parametrize("pause", [5, 1000])
@pytest.mark.parametrize("reply", [GOOD, PROSE])
def test_a_late_failure_is_nothing_kept_and_no_second_answer(reply, pause, wait, metrics):
    with pw.watch("step") as call:
        text = ask(reply)
        wait(pause)
        pw.read(text, key="other")
    assert (metrics.outcomes(), metrics.by("nothing_kept_total", "stage")) == ({"unverified": 1}, {"parser": 1})
    assert call.receipt.result == "swallowed"


def test_a_late_success_is_no_loss(wait, metrics):
    with pw.watch("step", key="other"):
        text = ask(GOOD)
        wait(5)
        read(text)
    assert (metrics.outcomes(), metrics.unreadable()) == ({"missing_key": 1}, {"true": 1})


def test_a_completion_that_one_call_hands_to_the_next_is_one_answer(wait, metrics):
    fenced = pw.watch("ask", key="items")(ask)(f"```json\n{GOOD}\n```")
    parse = pw.watch("parse", answer_arg="text", key="items")(plain_parser)
    parse(fenced)
    assert (metrics.outcomes(), metrics.by("nothing_kept_total", "step")) == ({"ok": 1}, {"ask": 1})
    text = pw.watch("ask")(ask)(GOOD)
    wait(3601)
    parse(text)
    assert metrics.by("answers_total", "step") == {"ask": 2, "parse": 1}


def test_a_batch_that_is_read_long_after_it_was_asked_counts_once(wait, metrics):
    texts = [(wait(60), ask(json.dumps({"items": [number]}), f"row {number}"))[1] for number in range(50)]
    assert [pw.read(text, key="items").items for text in texts] == [[number] for number in range(50)]
    pw.flush()
    assert (metrics.total("answers_total"), metrics.total("nothing_kept_total")) == (50, 0)


def test_what_such_a_batch_cannot_read_is_nothing_kept_and_each_copy_is_found_once(wait, metrics):
    texts = [pw.watch("ask")(ask)(reply) for reply in (PROSE, PROSE, GOOD, chat(CUT, "length"))]
    wait(600)
    parse = pw.watch("parse", answer_arg="text", key="items")(lambda text: [])
    read(texts[0]), read(texts[1]), parse(texts[2]), read(texts[3]), read(texts[3])
    wait(5)
    read(PROSE)
    assert metrics.outcomes() == {"unverified": 3, "truncated": 1, "no_json_found": 1}
    assert (metrics.by("nothing_kept_total", "step"), metrics.unreadable()) == ({"ask": 3}, {"false": 2})


def test_a_request_that_hangs_for_an_hour_has_timed_out(wait, metrics):
    def hang():
        wait(3601)
        assert metrics.outcomes() == {}
        wait(150)
        assert metrics.outcomes() == {"timeout": 1}
        return 500

    post(hang)
    pw.flush()
    assert (metrics.outcomes(), metrics.unreadable()) == ({"timeout": 1}, {"false": 1})


def test_a_stream_that_nobody_reads_is_no_answer(wait, metrics):
    with stream(chat_chunks(GOOD)):
        wait(601)
        wait(4000)
        assert (metrics.outcomes(), metrics.results()) == ({}, {"cancelled": 1})


@where_nothing_ends
@pytest.mark.parametrize(("limit", "value"), [("MAX_ATTEMPTS", 10), ("MAX_BYTES", 110_000)])
def test_past_a_limit_the_oldest_is_counted_as_it_stands(call, limit, value, wait, monkeypatch, metrics):
    monkeypatch.setattr(shelf, limit, value)
    with call():
        for number in range(30):
            post(500, f"{number} {'x' * 10_000}")
        assert metrics.unreadable() == {"false": 20}
    pw.flush()
    assert metrics.unreadable() == {"false": 30}


@where_nothing_ends
def test_memory_stays_flat_however_many_requests_there_are(call, wait, monkeypatch, metrics):
    monkeypatch.setattr(shelf, "MAX_ATTEMPTS", 20)

    def traffic(numbers):
        for number in numbers:
            ask(f"{GOOD} {number}", f"{number}")
            ask(LIMIT, "always the same")
            with suppress(Exception):
                read(ask(500 if number % 2 else CUT, f"{number}"))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        with call():
            early, late = traffic(range(400)), traffic(range(400, 700))
    finally:
        tracemalloc.stop()
    assert late - early < 50_000


@pytest.mark.parametrize(("lead", "parse"), [("Here:", json.loads), ("<think>Use {name}.</think>", str)])
def test_a_large_batch_that_is_read_afterwards_is_counted_once(lead, parse, wait, metrics):
    texts = [json.dumps({"items": [{"name": f"part {number % 300}", "qty": 1}]}) for number in range(600)]
    with pw.watch("step"):
        answers = [ask(f"{lead}\n```json\n{text}\n```", f"row {row}") for row, text in enumerate(texts)]
        for answer in sorted(answers):
            read(parse(answer.partition("json")[2].strip("`")))
    assert metrics.outcomes() == {"ok": 600}


def test_an_exception_that_is_remembered_does_not_keep_its_frames_alive():
    class Tensor:
        pass

    def fail(tensor):
        raise TimeoutError

    held = weakref.ref(tensor := Tensor())
    with suppress(TimeoutError):
        pw.watch("step")(fail)(tensor)
    del tensor
    assert held() is None
