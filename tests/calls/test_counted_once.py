"""Each answer is counted once, and a loss is never green: the cases that are easiest to get wrong."""

import asyncio
import json
from contextlib import suppress

import httpx
import json_repair
import pytest
from support.answers import CUT, EMPTY, GOOD, PROSE, chat, chat_chunks, plain_parser, read
from support.wire import ask, ask_async, client, post

import parsewatch as pw

FENCED = f"```json\n{GOOD}\n```"


def test_a_function_that_returns_nothing_of_a_readable_answer_has_lost_it(metrics):
    pw.watch("step", key="items")(lambda: plain_parser(ask(FENCED)))()
    assert (metrics.by("nothing_kept_total", "stage"), metrics.results()) == ({"parser": 1}, {"swallowed": 1})


def raises_its_own():
    if post(500).is_error:
        raise RuntimeError("no luck")


def reads_a_fallback():
    read(EMPTY if post(500).is_error else GOOD)


@pytest.mark.parametrize("application", [raises_its_own, reads_a_fallback])
def test_an_http_error_is_lost_whatever_the_application_does_next(application, metrics):
    with suppress(RuntimeError), pw.watch("step"):
        application()
    assert (metrics.outcomes(), metrics.unreadable()) == ({"provider_error": 1}, {"false": 1})


def test_a_trimmed_text_speaks_of_the_completion_that_it_came_from(metrics):
    with pw.watch("step"):
        first, _ = ask(FENCED, "a"), ask(chat(GOOD[:-2], "length"), "b")
        read(first.strip("`json\n"))
    assert metrics.outcomes() == {"ok": 1, "truncated": 1}


def another_prompt():
    ask(chat(CUT, "length"), "row 1")
    ask(GOOD, "row 2")


def another_step():
    read(CUT, step="first")
    read(GOOD, step="second")


@pytest.mark.parametrize("rows", [another_prompt, another_step])
def test_only_a_retry_of_the_same_question_recovers(rows, metrics):
    with pw.watch("step", key="items", retrying=True):
        rows()
    assert (metrics.unreadable(), metrics.results()) == ({"false": 1}, {"degraded": 1})


def test_concurrent_samples_of_one_prompt_are_not_each_others_retries(metrics):
    @pw.watch("step", key="items")
    async def sample():
        await asyncio.gather(*(ask_async(reply) for reply in [500] * 5 + [GOOD] * 5), return_exceptions=True)

    asyncio.run(sample())
    assert (metrics.outcomes(), metrics.unreadable()) == ({"ok": 5, "provider_error": 5}, {"false": 5})


def test_the_cancelled_loser_of_a_hedged_pair_is_no_answer(metrics):
    @pw.watch("step", key="items")
    async def hedge():
        pair = [asyncio.create_task(ask_async(GOOD, prompt, after)) for prompt, after in [("a", 0.001), ("b", 60)]]
        _, (loser,) = await asyncio.wait(pair, return_when=asyncio.FIRST_COMPLETED)
        loser.cancel()
        await asyncio.gather(loser, return_exceptions=True)

    asyncio.run(hedge())
    assert (metrics.outcomes(), metrics.results()) == ({"ok": 1}, {"clean": 1})


def test_other_traffic_is_no_answer_and_no_attempt(metrics):
    with pw.watch("step", max_attempts=1):
        client.post("http://127.0.0.1/rooms/7/messages", json={"messages": ["hello"]}, extensions={"reply": 403})
        for _ in range(3):
            client.get("http://127.0.0.1/files/1", extensions={"reply": 404})
    assert (metrics.outcomes(), metrics.total("amplified_calls_total")) == ({}, 0)


def test_the_request_gives_the_shape_where_the_watch_has_none(metrics):
    with pw.watch("step"):
        ask(PROSE, response_format={"type": "json_object"})
    assert metrics.outcomes() == {"no_json_found": 1}


def test_a_completion_that_nothing_checked_is_unverified(metrics):
    with pw.watch("step"):
        ask(PROSE)
    assert metrics.outcomes(understood="unknown") == metrics.outcomes() == {"unverified": 1}


def test_a_parser_that_mends_its_argument_has_repaired_it(metrics):
    parse = pw.watch("step", answer_arg="text", key="items")(lambda text: json_repair.loads(text)["items"])
    parse(GOOD[:-2] + ",]}")
    assert (metrics.outcomes(), metrics.results()) == ({"repaired": 1}, {"clean": 1})


def test_skip_erases_no_completion(metrics):
    with pw.watch("step"):
        ask(chat(CUT, "length"), "before")
        pw.skip()
        ask(PROSE, "after")
    assert metrics.outcomes() == {"truncated": 1, "unverified": 1}


@pytest.mark.parametrize("answer", [lambda: read(GOOD), lambda: ask(GOOD)], ids=["read", "wire"])
def test_a_databases_timeout_after_a_good_answer_is_no_second_answer(answer, metrics):
    with suppress(TimeoutError), pw.watch("step", key="items"):
        answer()
        raise TimeoutError("the database")
    assert (metrics.outcomes(), metrics.total("raised_after_understood_total")) == ({"ok": 1}, 1)


def test_an_exception_raised_anew_with_no_from_is_the_same_failure(metrics):
    with suppress(TimeoutError), pw.watch("outer"):
        try:
            pw.watch("inner")(json.loads)(CUT)
        except ValueError:
            raise TimeoutError("gave up")  # noqa: B904
    assert metrics.by("answers_total", "step") == {"inner": 1}


def test_a_parser_that_raises_on_a_readable_answer_has_failed(metrics, caplog):
    with pw.watch("step", key="items"):
        try:
            json.loads(ask(FENCED))
        except ValueError as error:
            pw.swallowed(error)
            line = error.__traceback__.tb_lineno
    assert (metrics.outcomes(understood="false"), metrics.unreadable()) == ({"parser_failed": 1}, {"false": 1})
    assert f"parser={__name__}:{line}" in caplog.text


def test_a_swallowed_timeout_on_the_wire_is_a_timeout(metrics):
    with pw.watch("step"), suppress(httpx.HTTPError):
        ask(httpx.ReadTimeout("slow"))
    assert metrics.outcomes() == {"timeout": 1}


def test_a_loop_that_breaks_at_the_stop_reason_has_seen_the_whole_answer(metrics):
    stream = pw.read_stream(iter(chat_chunks(GOOD)), key="items")
    for chunk in stream:
        if chunk["choices"][0]["finish_reason"]:
            break
    assert (len(stream.reading.items), metrics.outcomes()) == (2, {"ok": 1})
