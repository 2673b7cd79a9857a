"""The step of a request that no watch is around: its call site, in words that a person can search their code for."""

import re
from typing import TYPE_CHECKING

from parsewatch._calls.options import UNNAMED
from parsewatch._metrics.ledger import MAX_LABEL_LENGTH

if TYPE_CHECKING:
    from _parsewatch_boot.stacks import Origin, Place

# A class's name. Any other title may be made from a prompt.
_TITLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,59}")


def step_of(origin: "Origin", title: object) -> str:
    """Such as `app.remember > mem0.Memory.add [Facts]`, outermost first."""
    names = [_name(place) for place in reversed(origin.places)] or [UNNAMED]
    kind = f" [{title}]" if isinstance(title, str) and _TITLE.fullmatch(title) else ""
    if len(" > ".join(names) + kind) > MAX_LABEL_LENGTH:
        del names[2:]
    return " > ".join(names) + kind


def _name(place: "Place") -> str:
    module, code, is_own = place
    if code.co_name == "<module>":
        return module
    function = getattr(code, "co_qualname", code.co_name).replace(".<locals>", "")
    return f"{module if is_own else module.partition('.')[0]}.{function}"
