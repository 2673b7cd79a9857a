"""The second set of reported faults, each read in the way that it names."""

import json
import re
from functools import partial
from pathlib import Path

import json_repair
import pytest
import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from support.answers import Item

import parsewatch as pw

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/reported-2.jsonl").read_bytes().splitlines()]


class Loose(Item):
    qty: int = 1


class Note(BaseModel):
    title: str
    tags: list[str] = []


def verdict(text):
    tags = dict(re.findall(r"<(\w+)>(.*?)</", text))
    return {"reasoning": tags.get("reasoning"), "score": float(tags["score"])}


def records(text):
    rows = [row.strip("()#").split("<|>") for row in text[: text.index("<|COMPLETE|>")].split()]
    return [{"name": name, "qty": int(qty)} for _, name, qty in rows]


WAYS = {
    "items": partial(pw.read, key="items", item=Item),
    "key_only": partial(pw.read, key="items"),
    "loose_item": partial(pw.read, key="items", item=Loose),
    "item_only": partial(pw.read, item=Item),
    "no_shape": pw.read,
    "note": partial(pw.read, schema=Note),
    "repair": partial(pw.read, key="items", item=Item, repair=json_repair.loads),
    "text_str": partial(pw.read_text, parse=str),
    "text_yaml": partial(pw.read_text, parse=yaml.safe_load),
    "text_judge": partial(pw.read_text, parse=verdict),
    "text_records": partial(pw.read_text, parse=records),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_it_meets_its_label(case):
    reading = WAYS[case.get("call", "items")](json.loads(case["text"]) if "response" in case else case["text"])
    if case["expect"] == "unreadable":
        assert reading.outcome in case["outcomes"]
    elif case["expect"] == "read" or reading.understood:
        field = "value" if "value" in case else "items"
        assert (reading.understood, to_jsonable_python(getattr(reading, field))) == (True, case[field])
