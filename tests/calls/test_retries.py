"""Only a retry of the same question recovers an answer."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
import tenacity
from support.answers import CUT, EMPTY, GOOD, PROSE, chat, read, tool_calls
from support.wire import ask, ask_async, client, post

import parsewatch as pw

LIMIT = chat(CUT, "length")
JSON = {"response_format": {"type": "json_object"}}


def schema(*keys):
    wanted = {"type": "object", "properties": {key: {} for key in keys}}
    return {"response_format": {"type": "json_schema", "json_schema": {"schema": wanted}}}


def calls(name, arguments):
    return chat(None, "tool_calls", tool_calls=tool_calls(arguments, name))


TOOLS = {"tools": [{"function": {"name": name, "parameters": {"type": "object"}}} for name in ("save", "search")]}


def the_same_messages():
    ask(LIMIT, "q")
    ask(LIMIT, "q")
    ask(GOOD, "q", model="larger")


def the_same_messages_for_another_provider():
    ask(LIMIT, messages=[{"role": "system", "content": "s"}, {"role": "user", "content": "q"}])
    ask(GOOD, system="s", messages=[{"role": "user", "content": [{"type": "text", "text": "q"}]}])


def the_same_messages_from_another_thread():
    ask(LIMIT, "q")
    with ThreadPoolExecutor() as pool:
        pool.submit((pw.current().bind(ask) if pw.current() else ask), GOOD, "q").result()


def a_correction():
    ask(PROSE, "q", **JSON)
    ask(CUT, ["q", PROSE, "JSON, please"], **JSON)
    ask(GOOD, ["q", PROSE, "JSON, please", CUT, "All of it"], **JSON)


def a_correction_after_another_tool():
    post(calls("save", CUT), "q", **TOOLS)
    post(calls("search", '{"query": "a"}'), ["q", "a", "again"], **TOOLS)
    post(calls("save", GOOD), ["q", "a", "again", "b", "found"], **TOOLS)


def a_fallback_from_an_except_block():
    try:
        json.loads(ask(LIMIT, "q"))
    except ValueError:
        ask(GOOD, "a shorter prompt")


def a_fix_up_that_quotes_the_answer():
    def fix(text):
        try:
            json.loads(text)
        except ValueError:
            ask(GOOD, f"Mend this: {text}")

    fix(ask(LIMIT, "q"))


def a_next_turn_of_a_chat():
    ask(chat("Once upon", "length"), "q")
    ask(GOOD, ["q", "Once upon", "And now as data"])


def a_follow_up_that_finds_no_more():
    ask(PROSE, "q", **JSON)
    ask(EMPTY, ["q", PROSE, "Any others?"], **JSON)


def a_call_to_another_tool():
    post(calls("search", CUT), "q", **TOOLS)
    post(calls("save", GOOD), ["q", "a", "go on"], **TOOLS)


def a_chain_that_passes_the_answer_on():
    ask(GOOD, f"Translate this: {ask(LIMIT, 'q')}")


def another_system_prompt():
    ask(LIMIT, "the document", system="Summarise.")
    ask(GOOD, "the document", system="Extract.")


def another_schema():
    ask(LIMIT, "the document", **schema("people"))
    ask(GOOD, "the document", **schema("items"))


def a_cache_miss_for_the_next_row():
    for reply, prompt in [(LIMIT, "row 1"), (GOOD, "row 2")]:
        try:
            {}[prompt]
        except KeyError:
            ask(reply, prompt)


def an_apology():
    try:
        ask(500, "q", **JSON)
    except httpx.HTTPError:
        ask(PROSE, "Say sorry")


def another_conversation():
    ask(LIMIT, "yes", previous_response_id="first")
    ask(GOOD, "yes", previous_response_id="second")


def a_cache_miss_after_a_hit():
    ask(LIMIT, "row 1")
    try:
        {}["row 2"]
    except KeyError:
        ask(GOOD, "row 2")


def a_success_that_came_first():
    ask(GOOD, "q")
    ask(LIMIT, "q")


RECOVERED = [
    (the_same_messages, 2),
    (the_same_messages_for_another_provider, 1),
    (the_same_messages_from_another_thread, 1),
    (a_correction, 2),
    (a_correction_after_another_tool, 1),
    (a_fallback_from_an_except_block, 1),
    (a_fix_up_that_quotes_the_answer, 1),
]
LOST = [
    a_next_turn_of_a_chat,
    a_follow_up_that_finds_no_more,
    a_call_to_another_tool,
    a_chain_that_passes_the_answer_on,
    another_system_prompt,
    another_schema,
    a_cache_miss_for_the_next_row,
    a_success_that_came_first,
    an_apology,
    another_conversation,
    a_cache_miss_after_a_hit,
]
everywhere = pytest.mark.parametrize(
    "watch",
    [lambda application: application, pw.watch("step"), pw.watch("step", retrying=True)],
    ids=["outside", "watched", "retrying"],
)


@everywhere
@pytest.mark.parametrize(("application", "failures"), RECOVERED)
def test_a_retry_is_inferred(application, failures, watch, metrics):
    watch(application)()
    pw.flush()
    assert (metrics.unreadable(), metrics.problems()) == ({"true": failures}, set())


@everywhere
@pytest.mark.parametrize("application", LOST)
def test_what_only_resembles_a_retry_recovers_nothing(application, watch, metrics):
    watch(application)()
    pw.flush()
    assert (metrics.unreadable(), metrics.problems()) == ({"false": 1}, set())


def test_a_sample_is_retried_only_by_its_own_task(metrics):
    async def sample(replies, turns):
        async with turns:
            for reply in replies:
                await ask_async(reply)

    @pw.watch("step")
    async def samples():
        turns = asyncio.Semaphore(2)
        await asyncio.gather(*(sample(replies, turns) for replies in [[LIMIT], [LIMIT, GOOD], [LIMIT], [GOOD], [GOOD]]))

    asyncio.run(samples())
    assert metrics.unreadable() == {"true": 1, "false": 2}


def test_samples_in_a_pool_are_not_each_others_retries(metrics):
    together = threading.Barrier(2)

    def reply(answer):
        return lambda: (together.wait(9), answer)[1]

    with pw.watch("step") as call, ThreadPoolExecutor(2) as pool:
        list(pool.map(call.bind(ask), map(reply, [LIMIT, LIMIT, GOOD, GOOD])))
    assert metrics.unreadable() == {"false": 2}


def test_a_retry_that_the_application_cannot_read_recovers_nothing(metrics):
    with pw.watch("step"):
        ask(LIMIT)
        read(ask(PROSE))
    assert metrics.unreadable() == {"false": 2}


def test_a_retry_loop_that_gives_up_has_lost_every_answer(metrics):
    extract = tenacity.retry(stop=tenacity.stop_after_attempt(3))(lambda: json.loads(ask(f"```{GOOD}```")))
    with suppress(tenacity.RetryError), pw.watch("step", key="items"):
        ask(GOOD, "another question")
        extract()
    assert metrics.outcomes() == {"ok": 1, "parser_failed": 3}


def test_neither_another_call_nor_another_step_recovers(metrics):
    with pw.watch("first"):
        ask(LIMIT)
    with pw.watch("first"):
        ask(GOOD)
    with pw.watch("outer"):
        pw.watch("second")(ask)(LIMIT)
        pw.watch("third")(ask)(GOOD)
    assert metrics.by("unreadable_answers_total", "step", recovered="false") == {"first": 1, "second": 1}


@everywhere
@pytest.mark.parametrize(("last", "outcome"), [(GOOD, "unverified"), (503, "provider_error"), (504, "timeout")])
def test_a_failed_request_that_is_retried_is_a_request_only(last, outcome, watch, metrics):
    @watch
    def retry():
        for reply in (500, httpx.ConnectError("down"), httpx.ReadTimeout("slow"), last):
            with suppress(httpx.HTTPError):
                ask(reply)

    retry()
    pw.flush()
    assert (metrics.outcomes(), metrics.total("requests_total"), metrics.total("calls_total")) == ({outcome: 1}, 4, 1)


@pytest.mark.parametrize(("tries", "amplified"), [(2, 0), (3, 1)])
@pytest.mark.parametrize("one_try", [lambda: post(500), lambda: read(CUT)], ids=["requests", "answers"])
def test_max_attempts_holds_for_requests_and_for_answers(one_try, tries, amplified, metrics):
    with pw.watch("step", max_attempts=2):
        client.post("http://127.0.0.1/v1/embeddings", json={"model": "e", "input": "a"}, extensions={"reply": 200})
        post(calls("search", "{}"), "an agent's turn", **TOOLS)
        for _ in range(tries):
            one_try()
    assert metrics.total("amplified_calls_total") == amplified


def test_a_retry_may_add_to_the_last_message(metrics):
    with pw.watch("step", key="items"):
        ask(CUT, "List them."), ask(GOOD, "List them.\nError: that was cut off.")
        ask(CUT, "row 1"), ask(GOOD, "row 12")
    assert metrics.unreadable() == {"true": 1, "false": 1}


def test_a_fallback_may_group_the_same_text_into_other_messages(metrics):
    rules = [{"type": "text", "text": text} for text in ("Be brief.", "Write JSON.")]
    with pw.watch("step", key="items"):
        post(500, ["Be brief.", "Write JSON.", "List them."])
        ask(GOOD, "List them.", system=rules)
    assert metrics.outcomes() == {"ok": 1}


@pytest.mark.parametrize(
    ("other_tools", "unreadable"), [([], {"true": 1, "false": 1}), ([{"type": "tool_search"}], {})]
)
def test_a_call_to_a_tool_that_was_not_offered_is_lost_unless_the_next_turn_mends_it(other_tools, unreadable, metrics):
    tools = [{"type": "function", "function": {"name": "extract", "parameters": {"type": "object"}}}, *other_tools]
    wrong, right = (chat(None, "tool_calls", tool_calls=tool_calls(GOOD, name)) for name in ("extrct", "extract"))
    with pw.watch("step"):
        post(wrong, "first", tools=tools)
        post(wrong, "second", tools=tools), post(right, ["second", "extrct", "No such tool."], tools=tools)
    assert metrics.unreadable() == unreadable
