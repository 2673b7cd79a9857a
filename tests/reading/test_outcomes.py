"""Text in, outcome out."""

import json
from pathlib import Path
from typing import Annotated

import json_repair
import pytest
from pydantic import BaseModel, StringConstraints
from support.answers import CUT, EMPTY, ENTRIES, GOOD, INVALID, Item, chat, read

import parsewatch as pw

REPORTED = [json.loads(line) for line in (Path(__file__).parents[1] / "data/reported.jsonl").read_text().splitlines()]
OTHER = '{"items": [{"name": "example", "qty": 0}]}'
BROKEN = '{"items": [{"name": "bolt", "qty": 4},]}'


class Memory(BaseModel):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def entries(reading):
    return [item.model_dump() for item in reading.items]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ('{"memories":[]}', "empty_result"),
        ("", "empty_response"),
        ("I found nothing to keep.", "no_json_found"),
        ('{"memories":[{"text":"owns a kayak"},{"te', "unbalanced_json"),
        ('{"memories":[{"text":"owns a kayak",}]}', "malformed_json"),
        ('{"facts":[{"text":"owns a kayak"}]}', "missing_key"),
        ('{"memories":[{"text":"  "}]}', "all_candidates_invalid"),
        ('{"memories":[null]}', "all_candidates_invalid"),
        ('{"memories":[{"text":"owns a kayak"}]}', "ok"),
    ],
)
@pytest.mark.parametrize("encode", [str, str.encode])
def test_the_nine_defining_answers(answer, outcome, encode, metrics):
    assert pw.read(encode(answer), key="memories", item=Memory).outcome == outcome
    assert metrics.outcomes(step="unnamed") == {outcome: 1}


@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["id"])
@pytest.mark.parametrize("wrap", ["{}", "<think>Say [1] or {{x}}.</think>\n{}"], ids=["bare", "after-reasoning"])
def test_reported_faults_meet_their_labels(case, wrap):
    reading = read(wrap.format(case["text"]))
    if case["expect"] == "unreadable":
        assert reading.outcome in case["outcomes"] + (["no_json_found"] if wrap != "{}" else [])
        assert reading.items == []
    elif case["expect"] == "read" or reading.understood:
        assert (reading.understood, entries(reading), reading.dropped) == (True, case["items"], case["dropped"])


@pytest.mark.parametrize(
    "text",
    [
        f"On [0, 1) and [0, \\infty), \\frac{{a}}{{b}} gives {GOOD}",
        f"- [ ] check\n- [x] done\n{GOOD}\n[1]\n[2] Parts list",
        f'It starts with "{{" and ends with "}}": {GOOD}',
        f'The form is {{"items": [{{"name": str, "qty": int}}]}}. So: {GOOD}',
        f'As in {{"items": [...]}}: {GOOD} Sources: [1], [2]',
        f'Given {{"order": 7}} and d["k"], I get {GOOD}, which is all.',
        f"{GOOD}\n\nAgain:\n{json.dumps(json.loads(GOOD), indent=2)}",
        f'<think>Maybe {{"items": [{{"na\n</think>{GOOD}',
        f'Maybe {{"items": [{{"name": "bo\n</think>{GOOD}',
        f"[THINK]{OTHER}[/THINK]{GOOD}",
        f"◁think▷{OTHER}◁/think▷{GOOD}",
        f"<seed:think>{OTHER}</seed:think>{GOOD}",
        f"```thinking\n{OTHER}\n```\n{GOOD}",
        f"<think>I could use <reasoning> tags. {OTHER}</think><answer>{GOOD}</answer><|im_end|>",
        f"<|channel|>analysis<|message|>{OTHER}<|end|><|start|>assistant<|channel|>final<|message|>{GOOD}<|return|>",
        f"analysisWe try {OTHER}.assistantfinal{GOOD}",
        f"```json\n{json.dumps(GOOD)}\n```",
        json.dumps(f"```json\n{GOOD}\n```"),
        f"Here is the JSON: {json.dumps(GOOD)}",
        f"Here: {json.dumps(ENTRIES)} Done.",
        f"```json\r\n{GOOD}\r\n```\r\n",
        f"{GOOD}}}",
        f"I skipped the <think> step.\n{GOOD}\nI did not use </think> tags.",
        f"<think>The user wants <think> tags. {OTHER}</think>{GOOD}\n</think>",
        f"<thinking>{OTHER}</think>{GOOD}",
        f"Thinking...\n{OTHER}\n...done thinking.\n{GOOD}",
        f'<details type="reasoning" done="true">{OTHER}</details>{GOOD}',
        f'Based on "order 7", {GOOD}, {{as requested}}',
        f"See [1], [2], {GOOD}\nErrors: []",
        f"\\boxed{{{GOOD}}}",
        f'For the input {{"name": "bolts", "qty": "four"}}: {GOOD}',
        f"\ud800 {GOOD} \0",
    ],
)
def test_wrapping_does_not_matter(text):
    assert entries(read(text)) == ENTRIES


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (f"Example: {OTHER} Answer: {CUT}", "unbalanced_json"),
        (f"Example: {OTHER} Answer: {BROKEN}", "malformed_json"),
        (f"{BROKEN} as in {OTHER}", "malformed_json"),
        (f'Example: {OTHER} Answer: {{"Items": []}}', "missing_key"),
        (f"Draft: {json.dumps(ENTRIES)}\nMy answer is []", "ambiguous_json"),
        (f'{OTHER}, {{"name": "nut", "qty": 9}}]}}', "malformed_json"),
        (f'"rejected": {json.dumps(ENTRIES)}}}', "malformed_json"),
        (f'{{"draft": {GOOD}, "final": ', "unbalanced_json"),
        (f"{{result: {GOOD}", "unbalanced_json"),
        ('{"note": "</think>[]', "unbalanced_json"),
        (f"<think><think>a</think>{GOOD}", "no_json_found"),
        (f"{GOOD}</think>", "no_json_found"),
        ("Nothing was ordered [1].", "no_json_found"),
        ("I would give [] if I could read it.", "no_json_found"),
        ('{"error": "unreadable scan"}\n[]', "missing_key"),
        ('{"items": null}', "missing_key"),
        (f"Draft: {OTHER}\nAnswer: []", "ambiguous_json"),
        (f'Example: {OTHER}\nAnswer: {{"result": {json.dumps(ENTRIES)}}}', "missing_key"),
        (f"{GOOD.replace('items', 'parts')}\nWith none, I would return {EMPTY}.", "missing_key"),
        (f'{OTHER} {{"name": "nut", "qty": 9}}]}}', "missing_key"),
        ('{"items": [{"name": "He said "hi", then left", "qty": 1}]}', "malformed_json"),
        ("items:\n  - name: bolt\n    tags: []", "no_json_found"),
        ("Bolts [x]\nNuts [ ]", "no_json_found"),
        ("I cannot read it, so I can't return anything, not even [].", "no_json_found"),
        ('{"items": [], "items": [{"name": "a", "qty": 1}]}', "malformed_json"),
        ('{"items": [{"name": "\ud800", "qty": 1}]}', "malformed_json"),
        (b'{"items": [{"name": "\xff", "qty": 1}]}', "malformed_json"),
        ('{"items": [{"name": "a\0", "qty": 1}]}', "malformed_json"),
        ('{"items": [{"name": "a", "qty": 1' + "0" * 9000 + "}]}", "malformed_json"),
        (None, "empty_response"),
        (object(), "other_error"),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str) else "other",
)
def test_it_never_guesses(text, outcome):
    reading = read(text)
    assert (reading.outcome, reading.items, reading.value) == (outcome, [], None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r"\(\frac{1}{2} \times \beta \right)", r"\(\frac{1}{2} \times \beta \right)"),
        (r"\(x\)\nThen \"y\" \u00e9 \\ z", '\\(x\\)\nThen "y" é \\ z'),
        (r"C:\users\data", r"C:\users\data"),
        ("a\tb\r\nc", "a\tb\r\nc"),
        (r"\frac", "\frac"),
        (r"\(a \neq b\)", None),
        (r"\u12", None),
        (r"it\'s\tfine", "it's\tfine"),
    ],
)
def test_backslashes_and_line_breaks_in_strings(typed, meant):
    reading = pw.read(f'{{"text": "{typed}", "other": "a\\nB"}}')
    assert reading.value == (meant and {"text": meant, "other": "a\nB"})
    assert reading.outcome == ("ok" if meant else "malformed_json")


@pytest.mark.parametrize(("pick", "name"), [("first", "example"), ("last", "bolt")])
def test_pick_settles_several_values(pick, name):
    assert read(f"{OTHER} or {GOOD}", pick=pick).items[0].name == name


def test_pick_last_does_not_fall_back_past_a_cut_off_value():
    assert read(f"{OTHER} or {CUT}", pick="last").outcome == "unbalanced_json"


@pytest.mark.parametrize(
    ("text", "reason", "outcome"),
    [
        (GOOD, "length", "ok"),
        (f"```json\n{GOOD}\n```\nThese are the", "max_tokens", "ok"),
        (f"For example {GOOD} and so", "length", "truncated"),
        (f"{GOOD} Or rather {{", "length", "truncated"),
        (f'{GOOD}, "mo', "length", "truncated"),
        (chat(GOOD, "content_filter"), "stop", "filtered"),
        (CUT, "MAX_TOKENS", "truncated"),
        ("", "length", "truncated"),
        (json.loads(GOOD), "length", "truncated"),
        (GOOD, "content_filter", "filtered"),
        (GOOD, "refusal", "refused"),
        (GOOD, "something new", "provider_error"),
        *[(GOOD, reason, "ok") for reason in ("COMPLETE", "endTurn", "stopstop", "null", 1, object())],
    ],
)
def test_the_stop_reason_outranks_parsing(text, reason, outcome):
    assert read(text, finish_reason=reason).outcome == outcome


@pytest.mark.parametrize(
    ("text", "reason", "outcome"),
    [
        (f"Sure:\n```json\n{BROKEN}\n```", None, "repaired"),
        ("{'items': [{'name': 'bolt', 'qty': 4}]}", None, "repaired"),
        (GOOD, None, "ok"),
        (CUT, None, "unbalanced_json"),
        (BROKEN, "length", "truncated"),
        (BROKEN.replace(",]", ", ...]"), None, "malformed_json"),
        ('{"items": [{"name": "bolt", "qty": 4}}], "name": "nu', None, "malformed_json"),
        ("I found nothing.", None, "no_json_found"),
    ],
)
def test_repair_is_for_closed_values_only(text, reason, outcome):
    assert read(text, finish_reason=reason, repair=json_repair.loads).outcome == outcome


def test_a_repair_that_raises_or_gives_up_changes_nothing():
    assert read(BROKEN, repair=lambda text: 1 / 0).outcome == "malformed_json"
    assert read(BROKEN, repair=lambda text: []).outcome == "malformed_json"


def test_limits():
    assert pw.read("[" * 200 + "1" + "]" * 200).outcome == "ok"
    assert pw.read("[" * 201 + "]" * 201).outcome == "oversized"
    assert pw.read(GOOD.ljust(16 * 2**20)).outcome == "ok"
    assert pw.read(GOOD.ljust(16 * 2**20 + 1)).outcome == "oversized"
    assert pw.read("é" * (8 * 2**20 + 1)).outcome == "oversized"


@pytest.mark.parametrize("unit", ["{", "[1] ", '{"a":,} ', "<think>", "```", " ", '"', "\\", '{"a" </think>', "[ "])
def test_runaway_answers_are_not_understood(unit):
    assert not read(unit * 50_000).understood


@pytest.mark.parametrize(
    "text", ["{" + " " * 500_000 + "x", "{}" + " " * 500_000 + "x", "{x" + "`" * 150 + "x"], ids=range(3)
)
def test_no_pattern_backtracks_without_end(text):
    assert read(text).outcome == "no_json_found"


def test_a_reading_is_frozen_and_unwraps():
    reading = read('{"items": [{"name": "bolt", "qty": 4}, {"name": "nut"}]}')
    assert (reading.offered, reading.dropped, reading.unwrap()) == (2, 1, [Item(name="bolt", qty=4)])
    with pytest.raises(AttributeError):
        reading.outcome = "ok"
    with pytest.raises(pw.UnreadableAnswer, match="unbalanced_json"):
        read(CUT).unwrap()
    for nothing in (read(EMPTY), read(INVALID), read('{"items": [],}', repair=json_repair.loads)):
        assert nothing.unwrap() == []
        with pytest.raises(pw.EmptyExtraction):
            nothing.unwrap(allow_empty=False)


@pytest.mark.parametrize(
    ("answer", "parse", "outcome", "value"),
    [
        (" 0 ", int, "ok", 0),
        ("<think>3?</think>\n```\n7.5\n```", float, "ok", 7.5),
        ("no", {"yes": True, "no": False}.get, "ok", False),
        ("maybe", {"yes": True}.get, "schema_mismatch", None),
        ("high", float, "schema_mismatch", None),
        ("NONE", lambda text: [], "empty_result", []),
        ("<b>a</b>\n<b>c</b>", str.splitlines, "ok", ["<b>a</b>", "<b>c</b>"]),
        ("`a`, `b`", str, "ok", "`a`, `b`"),
        ("```8\n```", int, "ok", 8),
        ("<think>7", float, "empty_response", None),
    ],
)
def test_read_text(answer, parse, outcome, value):
    reading = pw.read_text(answer, parse)
    assert (reading.outcome, reading.value) == (outcome, value)


def test_read_text_believes_a_token_limit():
    assert pw.read_text("1", int, finish_reason="length").outcome == "truncated"


class Verdict(BaseModel):
    answer: str
    score: int = 0


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ('{"answer": "print("}") ends it"}', {"schema": Verdict}),
        ('{"answer": "d = {"k": "v"} ok"}', {"schema": Verdict, "repair": json_repair.loads}),
        ('{"answer": "a"}\n"score": 5\n}', {"schema": Verdict}),
        ('{"answer": 42}\nThe format was {"answer": "..."}', {"schema": Verdict}),
        ('["a", "b"], "c"]', {"item": str}),
        ('Labels: ["a", "b"]\nAnswer: ["a",]', {"item": str}),
        ("Input: [3,1,2]\nSorted is [1,2,3].", {"item": int}),
        ("[2] > [1] > [3]", {"item": int}),
        ("Relevant: [2], [5], [7]", {"item": int}),
        ("Published in [2020].", {"item": int}),
        ("The interval is [0.5, 1.5].", {"key": "items"}),
        ([CUT], {"key": "items"}),
        ([{"generated_text": CUT}], {"key": "items"}),
        ('{$match: {"a": 1}, $limit: 5}', {}),
        ('[foo, {"a": 1}', {}),
        (r'{"path": "D:\data\t1"}', {}),
    ],
)
def test_no_other_shape_is_guessed_at_either(text, shape):
    assert not pw.read(text, **shape).understood


@pytest.mark.parametrize(
    ("text", "shape", "items"),
    [
        ("The relevant documents are `[1, 3]`.", {"item": int}, [1, 3]),
        ('The tags are ["a"].', {"key": "tags"}, ["a"]),
        ("Tags: ['a', 'b']", {"item": str, "repair": json_repair.loads}, ["a", "b"]),
        ('{"tags": ["a"]]}', {"key": "tags", "repair": json_repair.loads}, ["a"]),
        ("There are no parts, so: []", {"key": "items"}, []),
        (f"Example: {OTHER}\nAnswer: []", {"key": "items", "pick": "last"}, []),
    ],
)
def test_a_list_in_a_sentence(text, shape, items):
    assert pw.read(text, **shape).unwrap() == items
