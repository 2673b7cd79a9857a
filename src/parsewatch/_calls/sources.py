"""Which answer an overheard parse was of. It is told by the text alone, whichever thread or task parses."""

import threading
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.index import is_text_of
from parsewatch._calls.owners import Owner
from parsewatch._calls.recall import SHORTEST_PART, holds_literally
from parsewatch._calls.refusals import Piece, pieces_of
from parsewatch._calls.settling import Finding, Parsed
from parsewatch._calls.state import current_call
from parsewatch._calls.timing import is_stale
from parsewatch._calls.wording import Wording, scalars
from parsewatch._events import Outcome
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON


class Heard(NamedTuple):
    text: str
    is_json: bool
    """Whether the parser could read it."""
    is_valid: bool | None = None
    """What a validator said, if it was one."""
    value: Any = None
    is_incomplete: bool = False
    """The validator only missed fields, as it does in any answer that is still coming."""
    validator: object = None
    """The type that it checks, since one line may try several."""

    @property
    def is_failure(self) -> bool:
        return not self.is_json or self.is_valid is False


class Match(NamedTuple):
    attempt: Attempt
    part: int
    is_most: bool
    piece: Piece | None = None


class _Streams(threading.local):
    latest: Attempt | None = None
    """The one of which this thread was last given a chunk."""

    @property
    def is_open(self) -> bool:
        return self.latest is not None and self.latest.is_in_flight


streams = _Streams()


class Source:
    """Use it under the book's lock."""

    def __init__(self, heard: Heard, given: Wording, parser: object, owner: Owner) -> None:
        self._heard, self._given, self._parser, self._owner = heard, given, parser, owner
        self._in_hand = book.memory.index.in_hand(owner)
        self._last = book.memory.latest(current_call.get(), owner)

    def find(self) -> Match | None:
        found = list(self._matches())
        newest = max((book.memory.index.arrival_of(each.attempt) for each in found), default=0)
        best = max(found, key=lambda each: self._rank(each, newest)) if found[1:] else next(iter(found), None)
        may_be_forgotten = book.memory.unread.unparsed and not (best and any(self._sure_signs(best.attempt)))
        return (self._forgotten(best) if may_be_forgotten else None) or best

    def _matches(self) -> Iterator[Match]:
        """The nearest first. Most searches end there."""
        heard, stream, last = self._heard, streams.latest, self._last
        is_streams = stream and stream.is_in_flight and heard.is_valid is not None
        nearest = (
            stream if stream and is_streams and (heard.is_failure or stream.evidence.parsed) else None,
            self._in_hand,
            last if last and not last.is_in_flight else None,
        )
        for match in self._among(chain(filter(None, nearest), book.memory.index.likely(self._given))):
            yield match
            attempt, may_end = match.attempt, match.is_most or not heard.is_failure
            if may_end and (self._is_next_step(attempt) or (attempt is last and not match.is_most)):
                return
            if may_end and attempt.evidence.parsed is None and attempt is last:
                if not self._is_untouched(match.attempt):
                    yield from self._among(book.memory.index.twins(self._given))
                return

    def _among(self, attempts: Iterable[Attempt]) -> Iterator[Match]:
        for attempt in attempts:
            if (match := _match(attempt, self._heard, self._given)) and (attempt.is_in_flight or not is_stale(attempt)):
                yield match

    def _forgotten(self, rival: Match | None) -> Match | None:
        """A piece that fails may be one try of several, and one that mends the `rival` is the next."""
        is_second_try = rival and self._mends(rival.attempt) and holds_literally(rival.attempt, self._given)
        is_literal = not self._heard.is_json or bool(is_second_try)
        if (attempt := book.memory.revive(Reply(self._given.text), is_literal=is_literal, is_unparsed=True)) is None:
            return None
        attempt.note({"own": Finding(Outcome.UNVERIFIED, shape=ANY_JSON)})
        return Match(attempt, 0, True)

    def _rank(self, match: Match, newest: int) -> tuple[int, ...]:
        attempt, parsed = match.attempt, match.attempt.evidence.parsed
        # Else the second parse of a later answer would erase this one's failure.
        is_current = parsed is None or parsed.arrivals >= newest
        is_new, is_last = self._is_new(attempt), attempt is self._last
        is_literal, mends = holds_literally(attempt, self._given), is_current and self._mends(attempt)
        return (
            attempt.is_in_flight,
            match.is_most,
            *self._sure_signs(attempt),
            mends and is_literal,
            is_last and is_new,
            is_literal and parsed is None,
            mends,
            is_literal,
            is_current,
            is_new,
            is_last,
            attempt.order,
        )

    def _sure_signs(self, attempt: Attempt) -> tuple[bool, ...]:
        """Strongest first. A batch may hold one value both bare and in a fence."""
        last, is_untouched = self._last, self._is_untouched(attempt)
        is_of_a_batch = last is not None and (attempt.owner, attempt.step) == (self._owner, last.step)
        is_awaited = attempt is last and attempt.evidence.parsed is None
        return self._is_next_step(attempt), is_of_a_batch and is_untouched, is_awaited, is_untouched

    def _mends(self, attempt: Attempt) -> bool:
        """Text was parsed well, and this one has so far been no JSON to the program."""
        heard, parsed = self._heard, attempt.evidence.parsed
        is_of_text = heard.is_json and (heard.validator is None or heard.value is None)
        return is_of_text and parsed is not None and not all(each.is_json for each in parsed.parts.values())

    def _is_new(self, attempt: Attempt) -> bool:
        """To this parser."""
        return (parsed := attempt.evidence.parsed) is None or self._parser not in parsed.parsers

    def _is_untouched(self, attempt: Attempt) -> bool:
        """It has this very text, and nothing has parsed or read it."""
        return not (attempt.evidence.parsed or attempt.evidence.verdict) and is_text_of(attempt, self._given)

    def _is_next_step(self, attempt: Attempt) -> bool:
        """On the answer in hand, such as a validator after `json.loads`, or a second try."""
        is_candidate = attempt is self._in_hand and self._is_new(attempt)
        return is_candidate and (self._heard.is_json or holds_literally(attempt, self._given))


def _match(attempt: Attempt, heard: Heard, given: Wording) -> Match | None:
    """The text has to stand in the answer and be half of it, or its value; or else be a piece that tells something."""
    found = None
    for part, wording in enumerate(attempt.wordings):
        is_same = given.text == wording.text
        if not (is_same or _stands_in(given, wording)):
            continue
        is_disputed = heard.is_valid is not None and (heard.is_failure or _has_refusals(attempt))
        piece = pieces_of(wording).get(given.letters) if is_disputed else None
        is_most = is_same or 2 * len(given.letters) >= len(wording.letters) or given.key == wording.key
        if is_most and not attempt.is_in_flight and not (piece and piece.entries > 1):
            found = Match(attempt, part, True)
        elif found is None and (piece is not None or _tells_something(attempt, heard, given, wording)):
            found = Match(attempt, part, False, piece)
    return found


def _stands_in(given: Wording, answer: Wording) -> bool:
    """A text with no letters, such as `[]`, has to be the answer's whole value."""
    if given.letters:
        return given.letters in answer.letters
    return given.text.startswith(("[", "{")) and given.key == answer.key and given.text in answer.text


def _has_refusals(attempt: Attempt) -> bool:
    refusals = (attempt.evidence.parsed or Parsed()).refusals
    return bool(refusals.copies) or refusals.is_last_word


def _tells_something(attempt: Attempt, heard: Heard, given: Wording, answer: Wording) -> bool:
    """Of a text that is not known for an object in the answer: it was parsed well, or is a stream's refused start."""
    if len(given.letters) < SHORTEST_PART:
        return False
    if not heard.is_failure:
        return isinstance(heard.value, dict | list) and next(scalars(heard.value), None) is not None
    is_refused = heard.is_valid is False and not heard.is_incomplete
    return is_refused and attempt is streams.latest and answer.letters.startswith(given.letters)
