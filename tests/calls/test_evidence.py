"""Which evidence counts, once, and what result it gives the call."""

import json
import logging
from contextlib import suppress
from pathlib import Path

import pytest
import stamina
import structlog
import tenacity
from pydantic import ValidationError
from support.answers import CUT, EMPTY, GOOD, INVALID, PROSE, Item, chat, plain_parser, read

import parsewatch as pw


@pytest.mark.parametrize(
    ("answers", "retrying", "result", "unreadable"),
    [
        ([GOOD, EMPTY], False, "clean", {}),
        ([CUT, GOOD], True, "recovered", {"true": 1}),
        ([CUT, GOOD], False, "degraded", {"false": 1}),
        ([GOOD, CUT], True, "degraded", {"false": 1}),
        ([CUT, PROSE], True, "swallowed", {"false": 2}),
        ([], False, "unobserved", {}),
    ],
)
def test_results(answers, retrying, result, unreadable, metrics):
    with pw.watch("step", retrying=retrying) as call:
        for answer in answers:
            read(answer)
    assert (call.receipt.result, metrics.results(), metrics.unreadable()) == (result, {result: 1}, unreadable)
    assert metrics.total("answers_total") == len(answers)
    assert bool(metrics.total("last_unreadable_timestamp_seconds")) == ("false" in unreadable)


@pytest.mark.parametrize(
    ("text", "outcome", "result", "parser_stage"),
    [
        (GOOD, "ok", "clean", (2, 2)),
        (EMPTY, "empty_result", "clean", (0, 0)),
        (CUT, "unbalanced_json", "swallowed", (0, 0)),
        (None, "empty_response", "swallowed", (0, 0)),
        (f"```json\n{GOOD}\n```", "ok", "swallowed", (2, 0)),
        ('{"items": [NaN]}', "repaired", "clean", (1, 1)),
    ],
)
def test_an_existing_parser_is_adopted_in_one_line(text, outcome, result, parser_stage, metrics):
    parse = pw.watch(answer_arg="text", key="items")(plain_parser)
    assert repr(parse(text=text)) == repr(plain_parser(text))
    assert (metrics.outcomes(), metrics.results()) == ({outcome: 1}, {result: 1})
    assert tuple(metrics.total(f"stage_{side}_total", stage="parser") for side in ("in", "out")) == parser_stage


def test_the_argument_is_read_before_the_parser_changes_it(metrics):
    pw.watch(answer_arg="data", key="items")(lambda data: data.pop("items")[:1])(json.loads(GOOD))
    assert (metrics.outcomes(), metrics.total("stage_out_total", stage="parser")) == ({"ok": 1}, 1)


def test_a_read_outranks_the_argument(metrics):
    pw.watch(answer_arg="text", key="other")(lambda text: read(text).items)(GOOD)
    assert metrics.outcomes() == {"ok": 1}


@pytest.mark.parametrize(
    ("returned", "outcome"),
    [([1], "unverified"), (0, "unverified"), ([], "unexplained_empty"), (None, "unexplained_empty")],
)
def test_a_return_value_alone_is_never_understood_or_unreadable(returned, outcome, metrics):
    pw.watch("outer")(pw.watch("inner")(lambda: returned))()
    assert metrics.outcomes(understood="unknown") == metrics.outcomes(step="inner") == {outcome: 1}
    assert metrics.results() == {"unobserved": 2}


def test_skip_counts_no_answer(metrics):
    pw.watch(answer_arg="text")(lambda text: pw.skip())(CUT)
    assert (metrics.outcomes(), metrics.results()) == ({}, {"unobserved": 1})


def test_skip_reaches_neither_another_step_nor_past_its_call(metrics):
    with pw.watch("cached") as call:
        pw.skip()
        read(GOOD)
        read(CUT, step="refresh")
    call.bind(read)(CUT)
    assert metrics.by("answers_total", "step") == {"refresh": 1, "cached": 1}


@pytest.mark.parametrize(
    ("text", "outcome", "result"),
    [
        (json.dumps({"items": [{"name": "a", "qty": 1}, {}, {}]}), "ok", "clean"),
        (json.dumps({"items": [{"a": 1}, {"a": 1}]}), "parser_failed", "swallowed"),
        ('{"other": [1]}', "missing_key", "swallowed"),
    ],
)
def test_errors_that_a_parser_swallows_are_about_its_one_argument(text, outcome, result, metrics):
    @pw.watch(answer_arg="text", key="items")
    def parse(text):
        found = []
        for entry in json.loads(text).get("items", [{}]):
            try:
                found.append(Item.model_validate(entry))
            except ValidationError as error:
                pw.swallowed(error)
        return found

    parse(text)
    assert (metrics.outcomes(), metrics.results()) == ({outcome: 1}, {result: 1})


def test_an_error_about_the_answer_just_read_is_not_a_second_answer(metrics):
    with pw.watch("step"):
        read(PROSE)
        pw.swallowed(ValueError("nothing usable"))
        pw.swallowed(raised(lambda: json.loads(CUT)))
    assert metrics.outcomes() == {"no_json_found": 1, "unbalanced_json": 1}


def test_item_counts(metrics):
    pw.watch("keyed", key="items")(lambda: json.loads(GOOD))()
    pw.watch("counted", count=lambda pair: pair[1])(lambda: ("x", 7))()
    pw.watch("unknown")(lambda: {"a": 1})()
    with pw.watch("block"):
        read(GOOD)
    assert metrics.by("items_total", "step") == {"keyed": 2, "counted": 7, "block": 2}
    assert not metrics.samples("items_total", step="unknown")


def test_an_answer_belongs_to_the_innermost_call_and_the_outermost_retry_settles_it(metrics):
    attempt = pw.watch("attempt", retrying=True)(read)
    with pw.watch("pipeline") as pipeline, pw.watch("retry", retrying=True):
        attempt(CUT)
        assert metrics.unreadable() == {}
        attempt(GOOD)
    assert metrics.by("answers_total", "step") == {"attempt": 2}
    assert metrics.unreadable(step="attempt") == {"true": 1}
    assert (metrics.results(step="attempt"), pipeline.receipt.result) == ({"swallowed": 1, "clean": 1}, "recovered")


def test_an_answer_after_its_call_has_closed_is_not_lost(metrics):
    with pw.watch("step", retrying=True) as call:
        late = call.bind(read)
    late(CUT)
    assert metrics.unreadable(step="step") == {"false": 1}


@pytest.mark.parametrize(
    "retry",
    [
        tenacity.retry(stop=tenacity.stop_after_attempt(3)),
        stamina.retry(
            on=(pw.UnreadableAnswer, pw.EmptyExtraction), attempts=3, wait_initial=0, wait_jitter=0, wait_max=0
        ),
    ],
    ids=["tenacity", "stamina"],
)
def test_retry_libraries_act_on_unwrap(retry, metrics):
    answers = iter([CUT, EMPTY, GOOD, CUT, CUT, CUT])
    extract = pw.watch("step", retrying=True)(retry(lambda: read(next(answers)).unwrap(allow_empty=False)))
    assert len(extract()) == 2
    with pytest.raises((pw.UnreadableAnswer, tenacity.RetryError)):
        extract()
    assert (metrics.results(), metrics.unreadable()) == ({"recovered": 1, "raised": 1}, {"true": 1, "false": 3})


def raised(action):
    try:
        action()
    except Exception as error:
        return error


def wrapped(cause):
    error = RuntimeError("step failed")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (raised(lambda: json.loads("")), "empty_response"),
        (raised(lambda: json.loads(PROSE)), "no_json_found"),
        (raised(lambda: json.loads(f"```{GOOD}```")), "parser_failed"),
        (wrapped(raised(lambda: json.loads(CUT))), "unbalanced_json"),
        (raised(lambda: Item.model_validate_json(CUT)), "unbalanced_json"),
        (raised(lambda: Item.model_validate({})), "schema_mismatch"),
        (wrapped(wrapped(TimeoutError())), "timeout"),
        (KeyError("items"), "other_error"),
    ],
)
def test_swallowed_names_the_failure(error, outcome, metrics):
    with pw.watch("step"):
        pw.swallowed(error)
        pw.swallowed(error)
    assert (metrics.outcomes(), metrics.results()) == ({outcome: 2}, {"swallowed": 1})


def test_an_exception_is_counted_once_however_far_it_travels(metrics):
    @pw.watch("inner")
    def inner():
        try:
            json.loads(CUT)
        except ValueError as error:
            pw.swallowed(error)
            raise TimeoutError from error

    with pw.watch("outer"):
        try:
            pw.watch("middle")(inner)()
        except TimeoutError as error:
            pw.swallowed(error)
    assert metrics.outcomes() == {"unbalanced_json": 1}


def test_after_an_understood_answer_a_validation_error_is_the_callers_own(metrics):
    with suppress(ValidationError), pw.watch("step"):
        read(GOOD)
        Item.model_validate({})
    assert (metrics.outcomes(), metrics.total("raised_after_understood_total")) == ({"ok": 1}, 1)


def test_record_and_step_names(metrics):
    pw.record("refused", step="named", model_name="m")
    with pw.watch("open") as call:
        pw.record(pw.Outcome.TIMEOUT, step="run-time")
    assert metrics.by("answers_total", "step") == {"named": 1, "run-time": 1}
    assert call.receipt.result == "swallowed"
    with pytest.raises(ValueError, match="empty_result"):
        pw.record("fine")


def test_the_receipt_lists_every_answer_and_matches_the_stored_format():
    with pw.watch("extract", retrying=True) as call:
        read(chat(CUT, "length"))
        early = call.receipt
        read(INVALID)
        pw.kept("scorer", 3, 1)
    stored = json.loads((Path(__file__).parents[1] / "data/receipt-v1.json").read_text())
    assert (early.result, len(early.answers)) == (None, 1)
    assert pw.Receipt.model_validate(stored) == call.receipt
    assert json.loads(json.dumps(call.receipt.model_dump())) == stored


def test_each_unreadable_answer_is_logged_and_a_flood_is_summarised(caplog):
    for _ in range(100):
        read(CUT, step="flood")
    pw.flush()
    first, *_, summary = caplog.records
    assert (len(caplog.records), first.levelno, first.outcome) == (21, logging.WARNING, "unbalanced_json")
    assert first.getMessage().startswith("parsewatch.unreadable_answer step=flood outcome=unbalanced_json")
    assert summary.suppressed == 80


def test_a_parser_that_keeps_nothing_is_logged_once_a_minute(caplog):
    parse = pw.watch("emptied", answer_arg="text", key="items")(lambda text: [])
    for text in (EMPTY, GOOD, GOOD):
        parse(text)
    assert caplog.messages == ["parsewatch.nothing_kept step=emptied offered=2 counter=parsewatch_nothing_kept_total"]


def test_a_configured_structlog_gets_the_warning():
    try:
        with structlog.testing.capture_logs() as logs:
            read(CUT, finish_reason="length")
    finally:
        structlog.reset_defaults()
    expected = {"event": "parsewatch.unreadable_answer", "length": len(CUT), "counter": "parsewatch_answers_total"}
    assert expected.items() <= logs[0].items()


def test_a_failing_sink_or_count_is_counted_and_logged_once(metrics, caplog):
    events = []
    pw.configure(sinks=[lambda event: 1 / 0, events.append])
    extract = pw.watch("step", count=lambda items: items["oops"])(lambda: read(GOOD).items)
    assert [len(extract()) for _ in range(3)] == [2, 2, 2]
    assert [type(event) for event in events[:2]] == [pw.AnswerRecord, pw.Receipt]
    assert (metrics.total("internal_errors_total"), len(caplog.records), metrics.results()) == (9, 2, {"clean": 3})
