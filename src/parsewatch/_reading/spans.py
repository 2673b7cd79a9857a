"""Finding the values in an answer's text, in one pass."""

import re
from dataclasses import dataclass
from typing import Any

from parsewatch._events import Outcome
from parsewatch._interrupts import pass_interrupt
from parsewatch._reading import thinking
from parsewatch._reading.brackets import ARRAY_OPENS, OBJECT_OPENS, is_piece
from parsewatch._reading.context import Standing, is_example, lead, standing
from parsewatch._reading.enclosures import Enclosures
from parsewatch._reading.syntax import find_end, find_end_anyhow, mask_escapes, parse_as_typed, parse_if_whole


def _any_case(markers: tuple[str, ...]) -> list[str]:
    # With a literal first character in every branch, `re` skips through prose at C speed.
    split = [(marker[:2], marker[2:]) if marker[0] == "\\" else (marker[0], marker[1:]) for marker in markers]
    return [f"{first}(?i:{rest})" for first, rest in split]


_MARKER = re.compile("|".join(_any_case(thinking.OPENERS + thinking.CLOSERS)))
_NEXT = re.compile(f"{_MARKER.pattern}|{OBJECT_OPENS}|{ARRAY_OPENS}")
_CLOSER = re.compile("|".join(_any_case(thinking.CLOSERS)))
_QUOTED_BRACKET = re.compile(r"""(["'`])[{\[]\1(?![^"'\n]{0,80}["']\s*[:,\]])""")
_VALUE_FOLLOWS = re.compile(r"""(?!["'])[^{\[]{0,200}[{\[]""")
_BLANK = re.compile(r"\s*")
_EXTRA_CLOSERS = re.compile(r"(?:\s*[}\]]){1,20}")
_CONTROL_TOKEN = r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<(?:end_of_turn|eos)>"
_HEAD = re.compile(rf"(?:\s|\ufeff|(?:```+|~~~)(?:json\b| ?[\w-]+(?= *\r?\n(?!```)))?|{_CONTROL_TOKEN}){{0,500}}")
_TAIL = re.compile(rf"(?:\s|```|~~~|{_CONTROL_TOKEN})+`{{0,2}}\Z")
# Each of these may cost a pass over the rest of the text, so a runaway answer gets only a few.
_LONG_SHOTS = 3
_LONGEST_MARKER = 50


@dataclass(slots=True)
class Span:
    """A bracketed stretch of the answer. The same text twice is one span."""

    source: str
    value: Any
    """The parsed value, or the Outcome that names its flaw."""
    standing: Standing
    first_at: int
    last_at: int
    is_piece: bool
    lead: str
    """For an aside, the words before it."""


class Scan:
    """Every value outside the reasoning, in order. Nothing inside a value, even a broken one, is looked at."""

    def __init__(self, text: str, key: str | None = None, *, keeps_tags: bool = False) -> None:
        """`keeps_tags`: a tag that the prompt may have asked for, such as <reasoning>, is only text."""
        self._text = text = thinking.with_plain_markers(text)
        self._enclosures = Enclosures(text, key)
        self._last_end = 0
        self._example_lead: str | None = None
        self._masked = ""
        self._last_closer = max(text.rfind("}"), text.rfind("]")) + 1
        self._valid_until = 0
        self._whole_parses_left = self._marker_searches_left = self._recounts_left = _LONG_SHOTS
        self._found: dict[tuple[str, Standing, bool, str], Span] = {}
        self._visible: list[str] = []
        self.is_too_deep = False

        shown_from = position = 0
        while match := _NEXT.search(text, position):
            start, position = match.span()
            if position - start == 1:
                position = self._take_value(start)
                continue
            if keeps_tags and thinking.may_be_asked_for(match[0]):
                continue
            closes = _CLOSER.match(text, start)
            if thinking.is_mention(text, match) and not (closes and _VALUE_FOLLOWS.match(text, position)):
                continue
            if not closes:
                self._visible.append(text[shown_from:start])
                position = thinking.block_end(text, match[0], position)
            elif shown_from and _BLANK.fullmatch(text, position):
                self._visible.append(text[shown_from:start])
            else:
                # The opener was in the prompt: everything so far was reasoning.
                self._found.clear()
                self._visible.clear()
            shown_from = position
        self._visible.append(text[shown_from:])
        self.has_reasoning = shown_from > 0
        self.spans = list(self._found.values())

    def visible(self) -> str:
        """The text outside reasoning blocks."""
        return "".join(self._visible).strip()

    def body(self) -> str:
        """The text outside reasoning blocks, without the fences and control tokens at its ends."""
        text = _HEAD.sub("", self.visible(), count=1)
        tail = _TAIL.search(text, max(0, len(text) - 200))
        return text[: tail.start()].rstrip() if tail else text

    def _take_value(self, start: int) -> int:
        """Note the value that opens at `start`, and return where to go on."""
        text = self._text
        is_quoted = start > 0 and text[start - 1] in "\"'`"
        if is_quoted and _QUOTED_BRACKET.match(text, start - 1):
            return start + 1
        value, end = (is_quoted and self._encoded_twice(start)) or self._delimit(start)
        if value is Outcome.OVERSIZED:
            self.is_too_deep = True
            return end

        rank, words = standing(text, start, end), ""
        if rank:
            words = lead(text, start, self._last_end)
            illustrates = is_example(words, self._example_lead, after_answer=bool(self._found))
            self._last_end, self._example_lead = end, (words or self._example_lead) if illustrates else None
            rank = Standing.PROSE if illustrates or self._enclosures.hold(start, end) else rank
        if not rank and not isinstance(value, Outcome):
            return end
        source, piece = text[start:end], is_piece(text, start, end)
        words = words if rank is Standing.ASIDE else ""
        if span := self._found.get((source, rank, piece, words)):
            span.last_at = start
            return end
        if value is None:
            value = _parse(source)
        if not isinstance(value, Outcome):
            value = Outcome.MALFORMED_JSON if piece else value
        elif self._marker_searches_left and (closer := _closer_in_draft(text, start, end, self._valid_until)):
            self._marker_searches_left -= 1
            return closer
        self._found[source, rank, piece, words] = Span(source, value, rank, start, start, piece, words)
        return end

    def _delimit(self, start: int) -> tuple[Any, int]:
        """The value (None if it is not parsed yet) or its flaw, and its end."""
        if self._whole_parses_left and start < self._last_closer:
            self._whole_parses_left -= 1
            value = parse_if_whole(self._text[start : self._last_closer])
            if value is not Outcome.MALFORMED_JSON:
                self._valid_until = self._last_closer - _LONGEST_MARKER
                return value, len(self._text) if value is Outcome.UNBALANCED_JSON else self._last_closer
        end = find_end(self._without_escapes(), start)
        if end is Outcome.UNBALANCED_JSON and self._recounts_left and start < self._last_closer:
            self._recounts_left -= 1
            end = find_end_anyhow(self._text, start) or end
        if isinstance(end, Outcome):
            return end, len(self._text)
        is_mismatched = self._text[start] + self._text[end - 1] not in ("{}", "[]")
        extra = _EXTRA_CLOSERS.match(self._text, end) if is_mismatched else None
        return None, extra.end() if extra else end

    def _encoded_twice(self, start: int) -> tuple[Any, int] | None:
        """The value in the JSON string whose first character is at `start`, if that is all that it holds."""
        masked = self._without_escapes()
        end = masked.find('"', start) if masked[start - 1] == '"' else -1
        inner = _parse(self._text[start - 1 : end + 1]) if end > 0 else None
        value = None if inner is None or isinstance(inner, Outcome) else parse_if_whole(inner)
        return (value, end) if isinstance(value, dict | list) else None

    def _without_escapes(self) -> str:
        self._masked = self._masked or mask_escapes(self._text)
        return self._masked


def says_something(text: str) -> bool:
    """Outside its reasoning. Where that has no markers, its values need not be found."""
    return bool(Scan(text).visible() if _MARKER.search(thinking.with_plain_markers(text)) else text.strip())


def _parse(source: str) -> Any:
    try:
        return parse_as_typed(source)
    except ValueError as error:
        pass_interrupt(error)
        return Outcome.MALFORMED_JSON


def _closer_in_draft(text: str, start: int, end: int, valid_until: int) -> int | None:
    """Where reasoning ends inside a broken draft. A marker within one of its strings is just text."""
    closer = _CLOSER.search(text, max(start, valid_until), end)
    if closer is None:
        return None
    draft = text[start : closer.start()]
    in_string = mask_escapes(draft).count('"') % 2
    return closer.start() if not in_string or draft.endswith("\n") else None
