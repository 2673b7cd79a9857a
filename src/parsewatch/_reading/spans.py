"""Finding the values in an answer's text, in one pass."""

import re
from dataclasses import dataclass, field
from typing import Any

from parsewatch._outcomes import Outcome
from parsewatch._reading import reasoning
from parsewatch._reading.context import ARRAY_OPENS, OBJECT_OPENS, Standing, is_piece, standing
from parsewatch._reading.syntax import find_end, mask_escapes, parse_as_typed, parse_if_plain


def _any_case(markers: tuple[str, ...]) -> list[str]:
    # With a literal first character in every branch, `re` skips through prose at C speed.
    split = [(marker[:2], marker[2:]) if marker[0] == "\\" else (marker[0], marker[1:]) for marker in markers]
    return [f"{first}(?i:{rest})" for first, rest in split]


_NEXT = re.compile("|".join([*_any_case(reasoning.OPENERS + reasoning.CLOSERS), OBJECT_OPENS, ARRAY_OPENS]))
_CLOSER = re.compile("|".join(_any_case(reasoning.CLOSERS)))
_QUOTED_BRACKET = re.compile(r"""(["'`])[{\[]\1(?![^"'\n]{0,80}["']\s*[:,\]])""")
_DECORATION = r"(?:\s|\ufeff|`+(?: ?[\w-]+(?=\s*\n)|json)?|~~~\w*|<\|channel\|>\w+|<[|｜/]?[\w▁]{1,30}[|｜]?>)"
_HEAD = re.compile(rf"{_DECORATION}{{0,500}}", re.IGNORECASE)
_TAIL = re.compile(r"(?:\s|`|~~~|<[|｜/][\w▁]{1,30}[|｜]?>)+\Z")
# Each of these may cost a pass over the rest of the text, so a runaway answer gets only a few.
_LONG_SHOTS = 3


@dataclass(slots=True)
class Span:
    """A bracketed stretch of the answer. The same text twice is one span."""

    source: str
    value: Any
    """The parsed value, or the Outcome that names its flaw."""
    standing: Standing
    first_at: int
    last_at: int
    is_piece: bool = False


@dataclass(slots=True)
class Scan:
    spans: list[Span] = field(default_factory=list)
    visible: list[str] = field(default_factory=list)
    """The text outside reasoning blocks."""

    def body(self) -> str:
        """The visible text without the fences and control tokens at its ends."""
        text = "".join(self.visible).strip()
        text = text[_HEAD.match(text).end() :]  # type: ignore[union-attr]
        tail = _TAIL.search(text, max(0, len(text) - 200))
        return text[: tail.start()].rstrip() if tail else text


def scan(text: str) -> Scan:
    """Every value outside the reasoning, in order. Nothing inside a value, even a broken one, is looked at."""
    found: dict[tuple[str, Standing, bool], Span] = {}
    visible: list[str] = []
    masked = ""
    shown_from = position = 0
    plain_shots = marker_shots = _LONG_SHOTS
    last_closer = max(text.rfind("}"), text.rfind("]")) + 1

    while match := _NEXT.search(text, position):
        start, position = match.span()
        if position - start > 1:
            if _CLOSER.match(text, start):
                # The opener was in the prompt: everything so far was reasoning.
                found.clear()
                visible.clear()
            else:
                visible.append(text[shown_from:start])
                position = reasoning.block_end(text, match[0], position)
            shown_from = position
            continue
        if start and text[start - 1] in "\"'`" and _QUOTED_BRACKET.match(text, start - 1):
            continue

        value: Any = Outcome.MALFORMED_JSON
        end = last_closer
        if plain_shots and start < last_closer:
            plain_shots -= 1
            value = parse_if_plain(text[start:end])
        if value is Outcome.MALFORMED_JSON:
            masked = masked or mask_escapes(text)
            closed = find_end(masked, start)
            value, end = (closed, end) if isinstance(closed, Outcome) else (None, closed)
        if isinstance(value, Outcome):
            end = len(text)
        if value is Outcome.OVERSIZED:
            return Scan([Span("", value, Standing.ANSWER, start, start)])

        position = end
        rank = standing(text, start, end)
        if not rank and not isinstance(value, Outcome):
            continue
        source, piece = text[start:end], is_piece(text, start, end)
        if span := found.get((source, rank, piece)):
            span.last_at = start
            continue
        if value is None:
            value = _parse(source)
        if marker_shots and isinstance(value, Outcome) and (closer := _closer_in_draft(text, start, end)):
            marker_shots -= 1
            position = closer
            continue
        if piece and not isinstance(value, Outcome):
            value = Outcome.MALFORMED_JSON
        found[source, rank, piece] = Span(source, value, rank, start, start, piece)

    visible.append(text[shown_from:])
    return Scan(list(found.values()), visible)


def _parse(source: str) -> Any:
    try:
        return parse_as_typed(source)
    except ValueError:
        return Outcome.MALFORMED_JSON


def _closer_in_draft(text: str, start: int, end: int) -> int | None:
    """Where reasoning ends inside a broken draft. A marker within one of its strings is just text."""
    closer = _CLOSER.search(text, start, end)
    if closer is None:
        return None
    draft = text[start : closer.start()]
    in_string = mask_escapes(draft).count('"') % 2
    return closer.start() if not in_string or draft.endswith("\n") else None
