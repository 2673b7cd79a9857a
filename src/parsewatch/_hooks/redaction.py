"""Applying the user's `redact` to text as a person would write it, whatever JSON has escaped."""

import json
import re
from collections.abc import Callable

from parsewatch._reading.syntax import ESCAPES, unescaped

_UP_TO_A_QUOTE = re.compile(r'(?:[^"\\]+|\\.)+', re.DOTALL)
_MOST_LEVELS = 4


def redacted(text: str, redact: Callable[[str], str], levels: int = _MOST_LEVELS) -> str:
    """Each string that has escapes is redacted without them, and then the whole. What it leaves stays as it was."""

    def inside(string: re.Match[str]) -> str:
        plain = ESCAPES.sub(unescaped, string[0])
        if plain == string[0] or (changed := redacted(plain, redact, levels - 1)) == plain:
            return string[0]
        return json.dumps(changed, ensure_ascii=False)[1:-1]

    result = redact(_UP_TO_A_QUOTE.sub(inside, text) if levels and "\\" in text else text)
    if not isinstance(result, str):
        raise TypeError("redact must return a str")
    return result
