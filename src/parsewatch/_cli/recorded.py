"""The recorded answers that ship with the demo, and the watched function that reads them."""

import json
from importlib.resources import files
from typing import Any

from pydantic import BaseModel

import parsewatch as pw

Answer = dict[str, Any]


class LineItem(BaseModel):
    name: str
    qty: int


def recorded_answers() -> list[Answer]:
    lines = files("parsewatch._cli").joinpath("data/smollm2.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def read_items(answer: Answer) -> list[LineItem]:
    return pw.read(
        answer["text"], key="items", item=LineItem, finish_reason=answer["finish_reason"], model_name=answer["model"]
    ).items
