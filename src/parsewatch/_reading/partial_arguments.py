"""A tool call's arguments that Gemini streams as single values, each with its JSON path."""

import re
from typing import Any

from parsewatch._reading.paths import select

_STEP = re.compile(r"""\[(?P<index>\d{1,9})\]|\[(["'])(?P<quoted>.*?)\2\]|\.(?P<name>[^.\[]+)""")


def add_piece(arguments: dict[str, Any], piece: Any) -> None:
    """A string comes in as many pieces as it takes."""
    path = "".join(select(piece, "json_path"))
    steps = [int(each["index"]) if each["index"] else each["quoted"] or each["name"] for each in _STEP.finditer(path)]
    value = next(iter(select(piece, "string_value number_value bool_value")), None)
    node: Any = arguments
    if not steps:
        return
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if isinstance(node, list) and isinstance(step, int):
            step = min(step, len(node))
            node += [None] * (step == len(node))
        elif isinstance(node, dict):
            node.setdefault(step, None)
        else:
            return
        if following is None:
            node[step] = node[step] + value if isinstance(node[step], str) and isinstance(value, str) else value
        elif node[step] is None:
            node[step] = [] if isinstance(following, int) else {}
        node = node[step]
