"""Which attempt a verb, an exception or a return value speaks of, and which of them counts."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest import mock

import json_repair
import pytest
from pydantic import ValidationError
from support.answers import CUT, EMPTY, ENTRIES, GOOD, PROSE, Item, chat, chat_chunks, plain_parser, read
from support.wire import ask, ask_async, post, stream

import parsewatch as pw

FENCED = f"```json\n{GOOD}\n```"
COMMA = GOOD[:-2] + ",]}"


def swallowing(action):
    try:
        return action()
    except Exception as error:
        pw.swallowed(error)


@pytest.mark.parametrize(
    "hand",
    [
        lambda text: chat(text),
        lambda text: text.strip("`json\n"),
        lambda text: json.loads(text.strip("`json\n")),
        lambda text: json.loads(text.strip("`json\n"))["items"],
    ],
    ids=["response", "trimmed", "parsed", "part"],
)
def test_a_verb_finds_its_completion_from_any_thread(hand, metrics):
    with pw.watch("step") as call, ThreadPoolExecutor() as pool:
        text, _ = ask(FENCED.replace("bolt", "b\\u00f6lt"), "a"), ask(PROSE, "b")
        pool.submit(call.bind(read), hand(text)).result()
    assert [answer.outcome for answer in call.receipt.answers] == ["ok", "unverified"]
    assert metrics.total("answers_total") == 2


def test_a_rewritten_text_speaks_of_the_latest_completion_of_its_own_task(metrics):
    async def row(name, after):
        text = await ask_async(f"name = {name}", name, after)
        await asyncio.sleep(0.01)
        if name == "bolt":
            read({"items": [{"name": text.split()[-1], "qty": 1}]})

    async def rows():
        with pw.watch("step") as call:
            await asyncio.gather(row("bolt", 0), row("nut", 0.001))
        return [answer.outcome for answer in call.receipt.answers]

    assert (asyncio.run(rows()), metrics.total("answers_total")) == (["ok", "unverified"], 2)


def test_record_speaks_of_a_request_that_a_finished_task_made(metrics):
    @pw.watch("step")
    async def classify():
        await asyncio.wait_for(ask_async("spam"), 9)
        pw.record("ok")

    asyncio.run(classify())
    assert metrics.outcomes() == {"ok": 1}


@pytest.mark.parametrize(
    ("keys", "outcome"), [(("items", "other"), "missing_key"), (("other", "items"), "ok"), (("items", "items"), "ok")]
)
def test_of_two_readings_of_one_completion_the_later_counts(keys, outcome, metrics):
    with pw.watch("step"):
        text = ask(GOOD)
        for key in keys:
            pw.read(text, key=key)
    assert metrics.outcomes() == {outcome: 1}


def test_of_the_parts_of_one_answer_the_worst_counts(metrics):
    lines = '{"name": "bolt", "qty": "many"}\n{"name": "nut", "qty": 9}'
    with pw.watch("wire"):
        [pw.read(line, Item) for line in ask(lines).splitlines()]
    pw.watch("argument", answer_arg="text")(lambda text: [pw.read(line, Item) for line in text.splitlines()])(lines)
    assert metrics.outcomes() == {"schema_mismatch": 2}


@pytest.mark.parametrize("lenient", [lambda text: read(json_repair.loads(text)), lambda text: pw.record("ok")])
@pytest.mark.parametrize(("stop", "outcome"), [("stop", "unbalanced_json"), ("length", "truncated")])
def test_nothing_mends_a_cut_off(lenient, stop, outcome, metrics):
    with pw.watch("step", key="items"):
        lenient(ask(chat(GOOD[:-2], stop)))
    assert metrics.outcomes() == {outcome: 1}


@pytest.mark.parametrize("fallback", [EMPTY, {"items": [{"name": "unknown", "qty": 0}]}])
def test_a_fallback_does_not_make_an_unreadable_answer_understood(fallback, metrics):
    with pw.watch("step", key="items"):
        ask(PROSE)
        read(fallback)
    assert metrics.outcomes() == {"no_json_found": 1}


def test_an_empty_fallback_for_a_readable_answer_has_kept_nothing(metrics):
    with pw.watch("step"):
        ask(FENCED)
        read(EMPTY)
    assert (metrics.outcomes(), metrics.total("nothing_kept_total")) == ({"ok": 1}, 1)


def test_a_failure_that_is_reported_takes_no_later_answer_with_it(metrics):
    with pw.watch("step"):
        swallowing(lambda: json.loads(ask(FENCED)))
        read('{"other": 1}')
        read(PROSE)
    assert metrics.unreadable() == {"false": 3}


@pytest.mark.parametrize("source", [ask, lambda text: text], ids=["wire", "text"])
def test_a_parser_that_failed_is_made_up_for_by_a_later_one(source, metrics):
    with pw.watch("step"):
        text = source(FENCED)
        swallowing(lambda: json.loads(text))
        read(text)
    assert (metrics.outcomes(), metrics.results()) == ({"ok": 1}, {"clean": 1})


@pytest.mark.parametrize("source", [ask, lambda text: text], ids=["wire", "text"])
def test_equal_failures_are_each_counted(source, metrics):
    with pw.watch("step"):
        for text in [source(PROSE) for _ in range(20)]:
            swallowing(lambda text=text: json.loads(text))
    assert metrics.outcomes() == {"no_json_found": 20}


@pytest.mark.parametrize(
    ("entries", "outcome"), [([{}, ENTRIES[0], {"qty": 1}], "ok"), ([{}, {"qty": 1}], "parser_failed")]
)
def test_an_error_for_each_entry_is_one_answer(entries, outcome, metrics):
    @pw.watch("step", key="items")
    def extract():
        found = json.loads(ask(json.dumps({"items": entries})))["items"]
        return list(filter(None, [swallowing(lambda entry=entry: Item(**entry)) for entry in found]))

    extract()
    assert metrics.outcomes() == {outcome: 1}


@pytest.mark.parametrize(
    ("parse", "outcome"),
    [
        (lambda text: [Item(**entry) for entry in json_repair.loads(text)["items"]], "repaired"),
        (lambda text: [{"name": "unknown", "qty": 4}], "malformed_json"),
        (lambda text: [text], "malformed_json"),
        (lambda text: [], "malformed_json"),
    ],
    ids=["mends", "default", "raw_text", "nothing"],
)
def test_only_a_result_that_comes_from_the_answer_is_a_repair(parse, outcome, metrics):
    pw.watch("argument", answer_arg="text", key="items")(parse)(COMMA)
    pw.watch("wire", key="items")(lambda: parse(ask(COMMA)))()
    assert metrics.outcomes() == {outcome: 2}


@pytest.mark.parametrize(
    ("returned", "nothing_kept"), [([], 1), ({}, 1), ({"items": []}, 1), (ENTRIES[:1], 0), (None, 0), (False, 0)]
)
@pytest.mark.parametrize("asking", [ask, pw.watch("inner")(ask)], ids=["itself", "inner_watch"])
def test_what_a_function_returns_of_an_answer_on_the_wire(asking, returned, nothing_kept, metrics):
    pw.watch("step", key="items")(lambda: asking(GOOD) and returned)()
    assert (metrics.total("nothing_kept_total"), metrics.total("answers_total")) == (nothing_kept, 1)
    assert metrics.total("stage_in_total", stage="parser") - metrics.total("stage_out_total", stage="parser") in (0, 2)


def test_a_function_may_filter_what_a_verb_or_an_inner_call_has_parsed(metrics):
    pw.watch("step", key="items")(lambda: read(ask(GOOD)).items[:0])()
    pw.watch("step", key="items")(lambda: pw.watch("inner", key="items")(lambda: plain_parser(ask(GOOD)))()[:0])()
    pw.watch("step", key="items")(lambda: ask(EMPTY) and [])()
    assert (metrics.total("nothing_kept_total"), metrics.results(step="step")) == (0, {"clean": 3})


def test_a_read_and_a_parser_share_one_answer(metrics):
    parse = pw.watch("parse", answer_arg="text", key="items")(plain_parser)
    with pw.watch("step") as call:
        for text in (GOOD, GOOD, FENCED):
            read(text)
            parse(text)
    assert (metrics.outcomes(), metrics.total("nothing_kept_total"), call.receipt.result) == ({"ok": 3}, 1, "degraded")


def test_a_parser_that_raises_out_of_its_call_has_failed_and_a_database_has_not(metrics):
    with suppress(KeyError):
        pw.watch("parser", answer_arg="text", key="items")(lambda text: json.loads(text)["things"])(GOOD)
    with suppress(ValidationError), pw.watch("validator", key="items"):
        Item.model_validate_json(ask(GOOD))
    with suppress(KeyError), pw.watch("other", key="items"):
        {}[ask(GOOD)]
    with pw.watch("other", key="items"):
        read(ask(GOOD))
        swallowing(mock.Mock(side_effect=ConnectionError("the database")))
    assert metrics.by("answers_total", "step", outcome="parser_failed") == {"parser": 1, "validator": 1}
    assert metrics.outcomes(step="other") == {"ok": 2}


@pytest.mark.parametrize("failure", [lambda: json.loads(CUT), mock.Mock(side_effect=TimeoutError()), lambda: ask(500)])
def test_an_exception_that_left_a_call_is_not_counted_again_outside(failure, metrics):
    for _ in range(3):
        swallowing(pw.watch("function")(failure))
        try:
            with pw.watch("block"):
                failure()
        except Exception as error:
            pw.swallowed(error)
    assert metrics.by("answers_total", "step") == {"function": 3, "block": 3}


def test_a_fallback_that_fails_in_its_turn_is_another_failure(metrics):
    with pw.watch("step"):
        try:
            json.loads(CUT)
        except ValueError as error:
            pw.swallowed(error)
            swallowing(mock.Mock(side_effect=TimeoutError))
    assert metrics.outcomes() == {"unbalanced_json": 1, "timeout": 1}


@pytest.mark.parametrize("reports_the_first", [True, False])
def test_what_is_raised_after_a_retry_is_about_the_retry(reports_the_first, metrics):
    with pw.watch("step"):
        try:
            json.loads(ask(CUT))
        except ValueError as error:
            reports_the_first and pw.swallowed(error)
            try:
                json.loads(ask(GOOD))["things"]
            except KeyError as again:
                pw.swallowed(again)
    assert metrics.total("answers_total", outcome="parser_failed") == 1
    assert metrics.unreadable() == {"false": 1 + reports_the_first}


def test_a_call_made_in_an_except_block_owes_nothing_to_that_exception(metrics):
    try:
        raise TimeoutError
    except TimeoutError as error:
        pw.swallowed(error, step="first")
        pw.watch("second")(swallowing)(lambda: {}["items"])
    assert metrics.outcomes(step="second") == {"other_error": 1}


def test_the_applications_own_error_is_about_the_request_that_failed(metrics):
    with pw.watch("step"):
        post(500)
        pw.swallowed(RuntimeError("no luck"))
    assert metrics.outcomes() == {"provider_error": 1}


@pytest.mark.parametrize(
    ("last", "reads", "outcomes"), [("nut", False, {}), ("nut", True, {"unbalanced_json": 1}), ("]}", False, {"ok": 1})]
)
def test_a_stream_that_is_left_counts_if_it_was_whole_or_was_read(last, reads, outcomes, metrics):
    with pw.watch("step", key="items"), stream(chat_chunks(GOOD + " " * 20)) as response:
        text, lines = "", filter(None, response.iter_lines())
        while last not in text:
            text += json.loads(next(lines)[5:])["choices"][0]["delta"].get("content", "")
            reads and read(text)
    assert metrics.outcomes() == outcomes


def test_results_that_other_tasks_and_threads_hand_over_are_counted_once(metrics):
    priced = '{"Price": 12.50, "name": "Hex bolt %d"}'

    async def batch():
        with pw.watch("step"):
            replies = [priced % 1, 500, priced % 2]
            results = await asyncio.gather(*map(ask_async, replies, "abc"), return_exceptions=True)
            for result in results:
                pw.read({} if isinstance(result, Exception) else dict(reversed(json.loads(result.lower()).items())))
            await asyncio.to_thread(ask, "spam", "d")
            pw.record("ok")

    asyncio.run(batch())
    assert metrics.outcomes() == {"ok": 3, "provider_error": 1}


def test_equal_short_answers_from_threads_outside_the_call_are_each_read(metrics):
    with pw.watch("step"), ThreadPoolExecutor(2) as pool:
        for text in list(pool.map(ask, ["No."] * 4, "abcd")):
            read(text)
    pw.flush()
    assert metrics.outcomes(step="step") == metrics.outcomes() == {"no_json_found": 4}


def test_a_thread_that_is_not_waited_for_any_longer_has_timed_out(metrics):
    sent, release = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        with pw.watch("step", key="items") as call:
            future = pool.submit(call.bind(ask), lambda: (sent.set(), release.wait(9), GOOD)[-1])
            sent.wait(9)
            swallowing(lambda: future.result(0.01))
        release.set()
    assert metrics.outcomes() == {"timeout": 1}


def test_a_fallback_after_a_reported_failure_is_no_second_answer(metrics):
    with pw.watch("step", key="items"):
        read(swallowing(lambda: json.loads(ask(FENCED))) or {"items": [{"name": "unknown", "qty": 0}]})
    assert metrics.outcomes() == {"parser_failed": 1}


@pytest.mark.parametrize("default", [{"label": "N/A"}, {"label": "neutral"}, {"urgent": False}, {"score": 0}])
def test_a_default_does_not_make_up_for_a_parser_that_raised(default, metrics):
    answer = '```json\n{"label": "final", "why": "not neutral", "urgent": false, "score": 0.5}\n```'
    pw.watch("step")(lambda: swallowing(lambda: json.loads(ask(answer))) or default)()
    assert metrics.outcomes() == {"parser_failed": 1}


def test_of_several_malformed_answers_those_that_were_mended_are_repaired(metrics):
    @pw.watch("step", key="items")
    def extract():
        first, second, _ = (ask(f'{{"items": ["common", "{name}",]}}', name) for name in "abc")
        return json_repair.loads(first)["items"] + json_repair.loads(second)["items"]

    extract()
    assert metrics.outcomes() == {"repaired": 2, "malformed_json": 1}


def test_an_error_about_another_text_leaves_a_good_answer_alone(metrics):
    with suppress(ValueError), pw.watch("step", key="items"):
        ask(GOOD)
        json.loads("<html>Bad gateway</html>")
    assert metrics.outcomes() == {"ok": 1}


def test_a_stream_that_goes_on_after_a_stop_reason_is_read_whole(metrics):
    chunks = [chunk for piece in (GOOD[:9], GOOD[9:]) for chunk in chat_chunks(piece)]
    reader = pw.read_stream(chunks, key="items")
    assert (len(list(reader)), len(reader.reading.items)) == (len(chunks), 2)
    with pw.watch("wire", key="items"), stream(chunks) as response:
        response.read()
    assert (metrics.outcomes(step="wire"), metrics.total("answers_total")) == ({"ok": 1}, 2)


def test_read_inherits_the_watchs_shape(metrics):
    with pw.watch("step", key="items", item=Item):
        assert pw.read(GOOD).items == [Item(**entry) for entry in ENTRIES]
        assert pw.read('{"other": [1]}').outcome == "missing_key"
        assert pw.read('{"other": [1]}', key="other").items == [1]
        chunks = pw.read_stream(['{"other"', ": [1]}"])
        assert (list(chunks), chunks.reading.outcome)[1] == "missing_key"


def test_a_watch_takes_a_parser_for_text(metrics):
    watch = pw.watch("step", parse=float)
    with watch:
        ask("<think>Hmm.</think> 0.7", "a")
        ask("high", "b")
        assert pw.read(ask("0.5", "c")).value == 0.5
    pw.watch("step", answer_arg="text", parse=float)(lambda text: 0.0)("none")
    assert metrics.outcomes() == {"ok": 2, "schema_mismatch": 2}
    with pytest.raises(TypeError, match="not JSON"):
        pw.watch(parse=float, key="items")


def test_an_answer_from_elsewhere_is_not_taken_for_a_similar_one_of_another_thread(metrics):
    first, second = (json.dumps({"items": [{"name": f"the part number {number}", "qty": 1}]}) for number in (17, 18))
    with pw.watch("step"), ThreadPoolExecutor() as pool:
        asked = pool.submit(ask, first).result()
        read(second), read(asked)
    assert metrics.outcomes() == {"ok": 2}
