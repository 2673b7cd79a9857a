"""Coverage-guided fuzzing of the reader: pip install atheris; python tests/reading/fuzz.py -max_total_time=600"""

import json
import sys

import atheris
from pydantic import BaseModel

with atheris.instrument_imports(include=["parsewatch"]):
    from parsewatch._reading.reader import read_reply
    from parsewatch._reading.reply import Reply, to_reply
    from parsewatch._reading.shapes import ANY_JSON, Text, shape_of
    from parsewatch._reading.syntax import parse


class Item(BaseModel):
    name: str
    tags: list[str] = []


SHAPES = [ANY_JSON, shape_of(None, "items", Item), shape_of(Item, None, None), shape_of(list[int], None, None)]


def mend(text):
    """Crude, so that what it gives is often a change of content."""
    return json.loads(text.replace("'", '"').replace(",]", "]").replace(",}", "}").replace("*", ""), strict=False)


def check(data):
    reply = to_reply(data)
    for shape in SHAPES:
        for reply.stop in (None, "length"):
            assert read_reply(reply, shape, repair=mend).outcome != "other_error"
    reply.stop = None
    assert read_reply(reply, Text(str)).outcome in ("ok", "empty_response", "oversized")
    assert read_reply(reply, Text(float)).outcome != "other_error"
    try:
        value = parse(reply.text)
    except ValueError:
        return
    if isinstance(value, dict | list) and (reading := read_reply(Reply(reply.text), ANY_JSON)).outcome != "oversized":
        assert reading.value == json.loads(reply.text)
        assert read_reply(Reply(f"<think>[1</think>See:\n```json\n{reply.text}\n```\nDone."), ANY_JSON).value == value
        text = reply.text.rstrip()
        assert not any(read_reply(Reply(text[:end]), ANY_JSON).understood for end in range(len(text)))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
