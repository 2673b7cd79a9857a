"""schema=, key= and item=."""

import dataclasses
import datetime
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, RootModel, field_validator, model_validator
from support.answers import ENTRIES, GOOD, Item, read
from typing_extensions import TypedDict

import parsewatch as pw


class Order(BaseModel):
    items: list[Item] = []


class Report(BaseModel):
    title: str
    risks: list[str] = []


class Folder(BaseModel):
    reports: list[Report]
    children: list["Folder"] = []


class Optional(BaseModel):
    a: int = 0
    b: int = 0


class Aliased(BaseModel):
    line_items: list[int] = Field(default=[], alias="lineItems")


class Renaming(BaseModel):
    risks: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def lower(cls, data):
        return {key.lower(): value for key, value in data.items()}


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    day: datetime.date


@dataclasses.dataclass
class Plain:
    tags: list[str] = dataclasses.field(default_factory=list)


class Typed(TypedDict):
    type: str
    strict: bool


@pytest.mark.parametrize(
    ("schema", "answer", "outcome"),
    [
        (Order, GOOD, "ok"),
        (Order, ENTRIES, "ok"),
        (Order, '{"items": "[]"}', "empty_result"),
        (Order, "{}", "missing_key"),
        (Order, '{"items": [{"name": 1}]}', "schema_mismatch"),
        (Report, '{"title": "t"}', "ok"),
        (Report, '{"title": "t", "notes": []}', "ok"),
        (Report, '{"title": "t", "Risks": ["late"]}', "missing_key"),
        (Report, '{"title": "t", "risk_list": ["late"]}', "missing_key"),
        (Report, '{"risks": []}', "schema_mismatch"),
        (Report, '{"title": "example"} So: {"title": 7}', "schema_mismatch"),
        (Folder, '{"reports": [], "children": [{"reports": [{"title": "t", "risk": ["x"]}]}]}', "missing_key"),
        (Optional, '{"a": 1}', "ok"),
        (Optional, '{"error": "no"}', "schema_mismatch"),
        (Optional, "{}", "schema_mismatch"),
        (list[Optional], '[{"z": 1}]', "schema_mismatch"),
        (Optional | Report, '{"z": 1}', "schema_mismatch"),
        (Aliased, '{"lineItems": [1]}', "ok"),
        (Aliased, '{"line_items": [1]}', "missing_key"),
        (Renaming, '{"RISKS": ["late"]}', "ok"),
        (Strict, '{"day": "2026-01-02"}', "ok"),
        (Plain, '{"tags": []}', "empty_result"),
        (Plain, '{"Tags": ["a"]}', "missing_key"),
        (Typed, '{"type": "a", "strict": true}', "ok"),
        (RootModel[list[int]], "[]", "empty_result"),
        (list[Item], ENTRIES, "ok"),
        (list[str], 'The tags are ["a", "b"], I think.', "ok"),
        (list[int], "Ids: [1, 2]", "ok"),
        (dict[str, int], '{"a": 1}', "ok"),
        (Report | Order, GOOD, "ok"),
        (Report | None, "null", "ok"),
        (Annotated[int, Field(le=5), []], "```json\n7\n```", "schema_mismatch"),
        (bool, "<think>no?</think>true", "ok"),
        (Literal["yes", "no"], '"yes"', "ok"),
        (Order, Order(), "missing_key"),
        (Order, Order(items=ENTRIES), "ok"),
    ],
)
def test_any_type_that_pydantic_validates(schema, answer, outcome):
    assert pw.read(answer, schema).outcome == outcome


def test_schema_with_key_gives_the_model_and_its_entries():
    reading = pw.read('{"title": "t", "risks": ["late"]}', Report, key="risks")
    assert (reading.value, reading.items) == (Report(title="t", risks=["late"]), ["late"])
    assert pw.read('{"title": "t"}', Report, key="risks").outcome == "missing_key"


def test_without_an_item_null_and_blank_entries_are_invalid():
    reading = pw.read('{"tags": ["a", null, " ", 0, false, {}]}', key="tags")
    assert (reading.items, reading.dropped) == (["a", 0, False], 3)


def test_item_alone_wants_a_top_level_list():
    assert len(pw.read(ENTRIES, item=Item).items) == 2
    assert pw.read("[null]", item=Item).outcome == "all_candidates_invalid"
    assert pw.read(GOOD, item=Item).outcome == "missing_key"


def test_an_entry_made_only_of_defaults_is_rejected():
    assert pw.read([{"a": 1}, {"z": 1}], item=Optional).dropped == 1
    assert pw.read([{"title": "t", "Risks": ["x"]}], item=Report).field_errors == {("risks", "missing"): 1}


def test_a_validator_that_crashes_costs_one_entry():
    class Fragile(BaseModel):
        name: str

        @field_validator("name", mode="before")
        @classmethod
        def strip(cls, name):
            return name.strip()

    assert pw.read([{"name": None}, {"name": " a"}], item=Fragile).items == [Fragile(name="a")]


def test_field_errors_are_counted_by_schema_path(metrics):
    pw.read('{"items": [{"name": null, "qty": 1}, {"name": null, "qty": 2}]}', Order)
    read('{"items": [{"name": "a"}]}')
    assert metrics.by("field_errors_total", "field") == {"items.name": 2, "qty": 1}
    assert metrics.by("field_errors_total", "error") == {"string_type": 2, "missing": 1}


def test_model_output_forgives_harmless_slips():
    class Verdict(pw.ModelOutput):
        reason: str
        note: str | None
        answered: bool

    value = pw.read('{"reason": null, "note": null, "answered": "false", "extra": 1}', Verdict).value
    assert value.model_dump() == {"reason": "", "note": None, "answered": False, "extra": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schema": Order, "item": Item}, "not both"),
        ({"schema": "Order"}, "takes a type"),
        ({"schema": {"items": []}}, "the JSON Schema itself"),
        ({"item": Item(name="a", qty=1)}, "item= takes a type"),
        ({"schema": Report, "key": "issues"}, "not a field"),
        ({"key": 1}, "name of the list"),
        ({"pick": "best"}, '"first" or "last"'),
        ({"repair": True}, "takes a function"),
    ],
)
def test_a_wrong_option_says_what_to_pass(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pw.read(GOOD, **options)
