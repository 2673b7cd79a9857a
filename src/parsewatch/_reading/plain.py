"""Reading an answer that is not JSON, with the caller's own parser."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from parsewatch._events import Outcome
from parsewatch._interrupts import pass_interrupt
from parsewatch._reading.context import is_example, lead
from parsewatch._reading.result import AnyReading, Reading
from parsewatch._reading.shapes import whole
from parsewatch._reading.spans import Scan

_FENCE = re.compile(r"`{3,}|~{3,}")
_LANGUAGE = re.compile(r" ?[\w+#-]*(?: \w+=.*)?[ \t]*\r?\n(?=\s*\S)|json\s*\Z")


def read_plain(text: str, parse: Callable[[str], Any]) -> AnyReading:
    """The parser gets the text as it stands. Only if it fails is more of the wrapping taken off."""
    tried: list[str] = []
    for candidate in _candidates(text):
        if not candidate and not tried:
            return Reading(Outcome.EMPTY_RESPONSE)
        if candidate and candidate not in tried:
            tried.append(candidate)
            try:
                if (value := parse(candidate)) is not None:
                    return whole(value)
            except Exception as error:
                pass_interrupt(error)
    return Reading(Outcome.SCHEMA_MISMATCH)


def _candidates(text: str) -> Iterator[str]:
    visible = Scan(text.removeprefix("\ufeff"), keeps_tags=True).visible()
    before, fenced, after = _around_fences(visible)
    yield visible if before or after else fenced
    found = Scan(text)
    yield found.body()
    before, fenced, _ = _around_fences(found.visible())
    if not is_example(lead(before, len(before))):
        yield fenced


def _around_fences(text: str) -> tuple[str, str, str]:
    """What stands before, in and after the text's one pair of fences. With no such pair, all is before."""
    opener = _FENCE.search(text)
    parts = text.split(opener[0]) if opener else []
    if len(parts) != 3:
        return text, "", ""
    before, fenced, after = parts
    language = _LANGUAGE.match(fenced)
    return before, textwrap.dedent(fenced[language.end() if language else 0 :]).strip(), after
