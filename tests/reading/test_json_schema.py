"""schema= and item= as a JSON Schema dict."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict
from support.answers import CUT, EMPTY, ENTRIES, GOOD, INVALID
from support.processes import http_server

import parsewatch as pw
from parsewatch import testing


class Part(BaseModel):
    model_config = ConfigDict(strict=True)
    name: str
    qty: int
    tags: list[str] = []


class Order(BaseModel):
    items: list[Part]


PART, ORDER = Part.model_json_schema(), Order.model_json_schema()


@pytest.mark.parametrize(
    ("text", "outcome", "errors"),
    [
        (f"Here: {GOOD}", "ok", {}),
        (EMPTY, "empty_result", {}),
        (CUT, "unbalanced_json", {}),
        (INVALID, "schema_mismatch", {("items.name", "type"): 1}),
        ('{"things": []}', "missing_key", {("items", "missing"): 1}),
        ('{"items": [{"name": "a", "qty": 1, "Tags": ["x"]}]}', "missing_key", {("items.tags", "missing"): 1}),
    ],
)
def test_a_whole_answer_is_checked_in_full(text, outcome, errors):
    reading = pw.read(text, ORDER)
    assert (reading.outcome, dict(reading.field_errors)) == (outcome, errors)
    assert (reading.value, reading.items) == (({"items": ENTRIES}, ENTRIES) if outcome == "ok" else (reading.value, []))


def test_a_bad_entry_costs_only_itself(metrics):
    with pw.watch("step", key="items", item=PART):
        reading = pw.read({"items": [*ENTRIES, {"name": "washer", "qty": "4"}, object()]})
    assert (reading.items, metrics.by("field_errors_total", "error")) == (ENTRIES, {"type": 1, "validator_raised": 1})


scalars = st.none() | st.integers(0, 9) | st.sampled_from(["a", "b"])
entries = st.dictionaries(st.sampled_from(["name", "qty", "tags", "Tags"]), scalars | st.lists(scalars, max_size=1))


@given(st.lists(entries | st.sampled_from(ENTRIES), max_size=3))
def test_a_model_and_its_json_schema_agree(entries):
    text = json.dumps({"items": entries})
    for as_type, as_dict in [({"schema": Order}, {"schema": ORDER}), ({"item": Part}, {"item": PART})]:
        one, other = (pw.read(text, key="items", **shape) for shape in (as_type, as_dict))
        assert (one.outcome, len(one.items)) == (other.outcome, len(other.items))


def test_no_reference_is_fetched(tmp_path):
    (tmp_path / "part.json").write_text(json.dumps(PART))
    fetched = []
    with http_server(lambda handler, _: [fetched.append(handler.path), handler.reply(PART)]) as url:
        for schema in (
            {"$ref": f"{url}/part.json"},
            {"$ref": (tmp_path / "part.json").as_uri()},
            PART | {"$schema": url},
        ):
            with pytest.raises(ValueError, match="self-contained"):
                pw.read(GOOD, schema)
    assert fetched == []


@pytest.mark.parametrize("schema", [{"type": "objekt"}, {"name": str}, {"name": "n", "schema": PART}, {}])
def test_what_is_no_schema_is_refused_where_it_is_written(schema):
    with pytest.raises((TypeError, ValueError), match="JSON Schema"):
        pw.watch(schema=schema)


def test_a_captured_answer_is_replayed_against_its_schema(tmp_path):
    pw.configure(capture=tmp_path)
    pw.read(INVALID, ORDER)
    assert [testing.replay(fixture).outcome for fixture in testing.fixtures(tmp_path)] == ["schema_mismatch"]
