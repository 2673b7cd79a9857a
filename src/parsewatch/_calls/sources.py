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
from parsewatch._calls.settling import Parsed, finding_of
from parsewatch._calls.state import current_call
from parsewatch._calls.timing import is_stale
from parsewatch._calls.wording import Wording, scalars
from parsewatch._events import Outcome
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON

BROKEN = (Outcome.MALFORMED_JSON, Outcome.UNBALANCED_JSON)


class Heard(NamedTuple):
    text: str
    is_json: bool
    """Whether the parser could read it."""
    is_valid: bool | None = None
    """What a validator said, if it was one."""
    value: Any = None
    is_incomplete: bool = False
    """The validator only missed fields, as it does in any answer that is still coming."""

    @property
    def is_failure(self) -> bool:
        return not self.is_json or self.is_valid is False


class Match(NamedTuple):
    attempt: Attempt
    part: int
    is_most: bool
    piece: Piece | None = None
    newest_twin: int = -1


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
        newest = max((each.attempt.order for each in found), default=-1)
        best = max(found, key=lambda each: self._rank(each, newest)) if found[1:] else next(iter(found), None)
        if best is None or not self._is_new(best.attempt):
            best = _forgotten(self._given) or best
        return best and best._replace(newest_twin=newest)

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
            if may_end and self._is_new(attempt) and attempt is last:
                if not self._is_untouched(match.attempt):
                    yield from self._among(book.memory.index.twins(self._given))
                return

    def _among(self, attempts: Iterable[Attempt]) -> Iterator[Match]:
        for attempt in attempts:
            if (match := _match(attempt, self._heard, self._given)) and (attempt.is_in_flight or not is_stale(attempt)):
                yield match

    def _rank(self, match: Match, newest: int) -> tuple[int, ...]:
        attempt, parsed, last = match.attempt, match.attempt.evidence.parsed, self._last
        is_new, is_untouched = self._is_new(attempt), self._is_untouched(attempt)
        is_of_a_batch = last is not None and (attempt.owner, attempt.step) == (self._owner, last.step)
        return (
            attempt.is_in_flight,
            match.is_most,
            self._is_next_step(attempt),
            is_of_a_batch and is_untouched,
            attempt is last and is_new,
            is_untouched,
            holds_literally(attempt, self._given),
            # Else the second parse of a later answer would erase this one's failure.
            parsed is None or parsed.newest_twin >= newest,
            is_new,
            attempt is last,
            attempt.order,
        )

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


def _forgotten(given: Wording) -> Match | None:
    """Its prompt is gone, so only the text can show that JSON was wanted."""
    if not book.memory.unread.has_unparsed(given):
        return None
    finding = finding_of(read_reply(reply := Reply(given.text), ANY_JSON), ANY_JSON)
    if (finding.is_failure and finding.outcome not in BROKEN) or (attempt := book.memory.revive(reply)) is None:
        return None
    attempt.note({"own": finding})
    return Match(attempt, 0, True)


def _match(attempt: Attempt, heard: Heard, given: Wording) -> Match | None:
    """The text has to stand in the answer and be half of it, or its value; or else be a piece that tells something."""
    found = None
    for part, wording in enumerate(attempt.wordings):
        is_same = given.text == wording.text
        if not (is_same or (given.letters and given.letters in wording.letters)):
            continue
        is_disputed = heard.is_valid is not None and (heard.is_failure or _has_refusals(attempt))
        piece = pieces_of(wording).get(given.letters) if is_disputed else None
        is_most = is_same or 2 * len(given.letters) >= len(wording.letters) or given.key == wording.key
        if is_most and not attempt.is_in_flight and not (piece and piece.entries > 1):
            found = Match(attempt, part, True)
        elif found is None and (piece is not None or _tells_something(attempt, heard, given, wording)):
            found = Match(attempt, part, False, piece)
    return found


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
