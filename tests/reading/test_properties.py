import json
import re

import json_repair
from hypothesis import assume, given
from hypothesis import strategies as st
from support.answers import Item

import parsewatch as pw

SYNTAX = [*"{}[]\"'\\,: \n", "```", "<think>", "</think>", "[]", "{}", "1", '"items"', "\\u", "a"]
tricky_text = st.lists(st.sampled_from(SYNTAX) | st.text(max_size=2), max_size=8).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | tricky_text
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tricky_text, inner, max_size=3), max_leaves=8
)
objects = st.dictionaries(tricky_text, values, min_size=1, max_size=3)
answers = objects | st.lists(values, max_size=3)
styles = st.fixed_dictionaries({"indent": st.sampled_from([None, 2]), "ensure_ascii": st.booleans()})
BLOCKS = [
    "{}",
    "```json\n{}\n```",
    "Sure [1]:\n```\n{}\n```\nSee {{notes}} and [2].",
    '<think>Perhaps {{"a": [1]}} or {{"b": </think>\n{}<|im_end|>',
    'Draft {{"a": 1}}\n</think>\n\n{}',
    "So\r\t{}\rDone",
    "\ufeff<answer>{}</answer>",
]
INLINE = ["It is {} as asked.", "From [order 7](https://example.com/7), {}, with {{care}}."]


@given(answers, styles, st.sampled_from(BLOCKS))
def test_any_valid_answer_in_any_wrapping_reads_back_equal(answer, style, wrapping):
    assert pw.read(wrapping.format(json.dumps(answer, **style))).unwrap() == answer


@given(objects, styles, st.sampled_from(INLINE))
def test_an_object_in_a_sentence_reads_back_equal(answer, style, wrapping):
    assert pw.read(wrapping.format(json.dumps(answer, **style))).unwrap() == answer


@given(answers, styles)
def test_an_answer_encoded_twice_reads_back_equal(answer, style):
    assert pw.read(json.dumps(json.dumps(answer, **style))).unwrap() == answer


@given(
    answers, styles, st.sampled_from(["", "```json\n", "Sure: ", "<think>a</think>"]), st.sampled_from([None, "last"])
)
def test_no_proper_prefix_is_understood(answer, style, head, pick):
    text = json.dumps(answer, **style)
    for end in range(len(text)):
        assert not pw.read(head + text[:end], pick=pick, repair=json_repair.loads).understood, text[:end]


@given(st.lists(st.sampled_from([*SYNTAX, "\ud800", "\0"]), max_size=30).map("".join) | st.binary() | values)
def test_no_input_raises_or_is_an_internal_fault(answer):
    for shape in ({}, {"key": "items", "item": Item}, {"schema": Item}):
        assert pw.read(answer, **shape).outcome != "other_error"
    assert pw.read_text(answer, str).outcome in ("ok", "empty_response")


words = st.from_regex(r"[a-z]{1,4}( [a-z]{1,3})?", fullmatch=True) | st.integers(-99, 999)
records = st.lists(st.dictionaries(st.sampled_from(["name", "qty", "size"]), words, min_size=1), min_size=1, max_size=3)
DAMAGE = [" * 2", " + x", " (or 3)", ",000", "/8", " kg", '"', "'", ",", ":", "", "}", "]", "{", " and", "\n", "None"]


def content(text):
    return re.findall(r"[a-z]+|\d+", text.replace("None", "null").replace("\\n", "\n"))


@given(records, st.lists(st.tuples(st.integers(0, 200), st.integers(0, 1), st.sampled_from(DAMAGE)), max_size=3))
def test_a_repair_never_changes_a_word_or_a_number(entries, damage):
    inside = json.dumps(entries)[1:-1] + ","
    for place, removed, added in damage:
        place %= len(inside)
        inside = inside[:place] + added + inside[place + removed :]
    repaired = []
    reading = pw.read(f'{{"items": [{inside}]}}', repair=lambda text: repaired.append(text) or json_repair.loads(text))
    assert reading.outcome == "repaired" or damage
    if reading.outcome == "repaired":
        assert content(json.dumps(reading.value)) == content(repaired[0])


MARKS = ["<|COMPLETE|>", "</s>", "```", "~~~", "\n", " ", "<reason>", "</reasoning>", "{", '["a"]', "json", "`"]


@given(st.lists(st.sampled_from(MARKS) | st.text(max_size=3), min_size=1).map("".join).map(str.strip))
def test_text_with_no_reasoning_block_or_enclosing_fence_reaches_the_parser_as_it_is(text):
    assume(text and text[0] != "\ufeff" and not re.fullmatch(r"(```|~~~).*\1", text, re.S))
    assert pw.read_text(text, str).value == text
