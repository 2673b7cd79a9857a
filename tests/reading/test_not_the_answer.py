"""Values that belong to something else, and repairs and defaults that would change what the model said."""

import ast
import json

import json_repair
import pytest
from pydantic import BaseModel
from support.answers import ENTRIES, GOOD, Item

import parsewatch as pw

LIST, DATA = json.dumps(ENTRIES), json.loads(GOOD)
OTHER = '{"items": [{"name": "example", "qty": 0}]}'
PARTS_OF_SOMETHING = [
    "```js\nfor (const row of VALUE) {\n  save(row);\n}\n```",
    "```bash\ncurl -d 'VALUE' http://localhost\n```",
    "Run this:\n```\norder = VALUE\nprint(order)\n```",
    "const order: Order = VALUE;",
    "def parts():\n    return VALUE",
    "You can call save(VALUE) to keep it.",
    "post(url,\n     json=VALUE,\n     timeout=3)",
    'save("order", VALUE, force=True)',
    '<invoke name="save">\n<parameter name="previous">VALUE</parameter>\n</invoke>',
    "<tool_call>save\n<arg_key>skipped</arg_key>\n<arg_value>VALUE</arg_value>\n</tool_call>",
    "I need the order. For example: VALUE",
    "No order was given. Send one, e.g. VALUE.",
    "Please send data such as VALUE",
    "Here is an example of the output:\n\n```json\nVALUE\n```",
    "**Example output:**\nVALUE",
    "For instance:\n```json\nVALUE\n```\nor\n```json\nVALUE\n```",
    "I can't. The required JSON format is: VALUE",
    "The schema should be as follows:\nVALUE",
    "Expected format: VALUE",
    "For example, with two parts I would return:\nVALUE",
    "Here is a simple example: VALUE",
    "Sample output: VALUE",
    "Please use the following format: VALUE",
    "data = json.loads('VALUE')",
    "export const data = VALUE;",
    "~~~python\nif order in VALUE:\n    pass\n~~~",
    '<param type="array" name="skipped">VALUE</param>',
]


@pytest.mark.parametrize("value", [OTHER, json.dumps([{"name": "example", "qty": 0}])])
@pytest.mark.parametrize("text", PARTS_OF_SOMETHING)
def test_a_value_that_is_part_of_something_else_is_no_answer_and_no_rival(text, value):
    text = text.replace("VALUE", value)
    assert pw.read(text).outcome == pw.read(text, key="items", item=Item).outcome == "no_json_found"
    assert pw.read(f"{text}\n\nThe answer:\n{GOOD}").value == DATA


@pytest.mark.parametrize(
    "text",
    [
        "```python\nVALUE\n```",
        "```javascript\n// The parts\nVALUE;\n```",
        "Here it is in the expected format: VALUE",
        "The answer in JSON format is: VALUE",
        "Following your example:\nVALUE",
        "Following the example, here is the result: VALUE",
        "Some parts, for example bolts, are named. VALUE",
        "Some parts, for example bolts, are listed here: VALUE",
        "The order (VALUE) is short.",
        "For f(x) the answer = VALUE",
        "The final JSON structure is: VALUE",
        "The JSON that matches your schema is: VALUE",
        "JSON format:\nVALUE",
        "Example Corp ordered the following: VALUE",
        'Each entry is an object such as {"name": "x", "qty": 1}\n\n```json\nVALUE\n```',
        "<think>I could call <parameter=query>bolts</think>VALUE",
        "<function=save>\n<parameter=items>\n" + LIST + "\n</parameter>\n<parameter=notes>\n[]\n</parameter>",
    ],
)
def test_words_and_fences_that_only_introduce_an_answer(text):
    assert pw.read(text.replace("VALUE", GOOD), key="items").items == ENTRIES


def test_a_correction_is_not_taken_for_the_format():
    assert pw.read(f"{OTHER}\nOops, the format should be:\n{GOOD}").outcome == "ambiguous_json"


class Named(BaseModel):
    name: str


class Call(Named):
    arguments: dict


@pytest.mark.parametrize("arguments", [{"name": "bolt"}, '{"name": "bolt"}'])
def test_a_calls_envelope_is_the_answer_only_where_the_shape_asks_for_one(arguments):
    call = {"name": "save", "arguments": arguments, "thought": "It is a bolt."}
    assert pw.read(json.dumps(call), Named).outcome == "schema_mismatch"
    assert not pw.read(json.dumps([call]), item=Named).understood
    assert not pw.read(json.dumps([call]), list[Named]).understood
    assert pw.read(json.dumps(call), Call).value == Call(name="save", arguments={"name": "bolt"})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{'a': True, 'b': None, 'c': 'it\\'s'}", {"a": True, "b": None, "c": "it's"}),
        ('{"a": [1, 2.50,], /* both */ b: "x", # done\n}', {"a": [1, 2.5], "b": "x"}),
        ('{"a": "x"\n "b": "caf\\u00e9\\nbar"}', {"a": "x", "b": "café\nbar"}),
        ('{"a": "3/8" bolt", "b": []}', {"a": '3/8" bolt', "b": []}),
        ("{“a”: “x”}", {"a": "x"}),
        ('{"a": [ // none\n], b: two words}', {"a": [], "b": "two words"}),
        ('{"a": "wait, ... what",}', {"a": "wait, ... what"}),
        ('{"a": [5 kg, 6 kg]}', None),
        ('{"a": [1 500]}', None),
        ('{"a": ["x", "y", and "z"]}', None),
        ('{"a": ["x" or "y"]}', None),
        ('{"a": string}', None),
        ('{"a": [1, 2], [3, 4]}', None),
        ('{"a": ["x", #blue\n]}', None),
        ('{"a": 1/2}', None),
        ('{"a": 1,000}', None),
        ('{"a": [1,000,]}', None),
        ('{"a": 4 kg}', None),
        ('{"a": "x" + "y",}', None),
        ('{"a": , "b": 1}', None),
        ('{"a": NaN}', None),
        ('{"a": 1, "a": 2}', None),
        ('{"a": "x" (maybe), "b": 1}', None),
        ('{"a": "\\(x\\)", "b": "\\times",}', None),
    ],
)
def test_a_repair_may_change_syntax_and_nothing_else(text, value):
    reading = pw.read(text, repair=json_repair.loads)
    assert (reading.outcome, reading.value) == ("repaired" if value else "malformed_json", value)


def test_any_repairer_is_held_to_that():
    assert pw.read("{'a': ('x', 'y')}", repair=ast.literal_eval).value == {"a": ("x", "y")}
    for changed in ({"a": "1"}, {"a": True}, {"a": 1, "b": 2}, {"A": 1}, {}, ["a", 1]):
        assert pw.read("{'a': 1}", repair=lambda text, changed=changed: changed).outcome == "malformed_json"


@pytest.mark.parametrize(
    "text", ['{"a": ("x")}', '{"a": [{"b": 2]}', '{"a": 1, "b": 5"}', '{"a": "x" # one\n}', '{"a": "x" (b)}\nDone.']
)
def test_a_closed_value_is_not_called_unbalanced(text):
    assert pw.read(text).outcome == "malformed_json"


class Shipment(BaseModel):
    label: str = ""
    part: Item
    spares: list[Item] = []


@pytest.mark.parametrize("schema", [Shipment, Shipment.model_json_schema()], ids=["type", "JSON Schema"])
def test_a_string_is_decoded_only_where_an_object_or_a_list_is_wanted(schema):
    sent = {"label": "[1]", "part": json.dumps(ENTRIES[0]), "spares": json.dumps([json.dumps(ENTRIES[1])])}
    value = Shipment.model_validate(pw.read(json.dumps(sent), schema).unwrap())
    assert value.model_dump() == {"label": "[1]", "part": ENTRIES[0], "spares": ENTRIES[1:]}


@pytest.mark.parametrize(
    ("more", "outcome"),
    [
        ({"extras": ENTRIES}, "missing_key"),
        ({"extras": ["a note", *ENTRIES]}, "missing_key"),
        ({"data": {"spares": ENTRIES}}, "missing_key"),
        ({"notes": ["a note"], "empty": []}, "ok"),
        ({"extras": ENTRIES, "spares": []}, "ok"),
    ],
)
def test_a_default_does_not_hide_entries_under_another_key(more, outcome):
    shipment = {"part": ENTRIES[0], **more}
    assert pw.read(shipment, Shipment).outcome == pw.read([shipment], list[Shipment]).outcome == outcome
    assert pw.read([shipment], item=Shipment).dropped == (outcome != "ok")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.7<|im_end|>", 0.7),
        ("<reasoning>Maybe 3.</reasoning>\n0.7", 0.7),
        ("The score:\n```\n0.7\n```\nThat is all.", 0.7),
        ("I cannot score it. Send a number, for example:\n```\n0.7\n```", None),
    ],
)
def test_more_wrapping_comes_off_where_the_parser_fails(text, value):
    assert pw.read_text(text, float).value == value


@pytest.mark.parametrize("text", ['The tag "<think>" opens a block.', 'return text.split("</think>")[-1]'])
def test_a_quoted_marker_is_text(text):
    assert pw.read_text(text, str).value == text
