"""A parse that was overheard, as evidence. It finds its answer by the text alone, whichever thread or task parses."""

import threading
import traceback
from itertools import chain
from types import FrameType
from typing import Any, NamedTuple

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.owners import current_owner
from parsewatch._calls.places import place_of
from parsewatch._calls.recall import SHORTEST_PART
from parsewatch._calls.refusals import Piece, Refusals, pieces_of
from parsewatch._calls.settling import Parse, Parsed, finding_of
from parsewatch._calls.state import CallState, current_call
from parsewatch._calls.timing import is_stale
from parsewatch._calls.wording import Wording, scalars
from parsewatch._events import Outcome
from parsewatch._reading.reader import read_reply
from parsewatch._reading.shapes import ANY_JSON, Text

_NOT_PARSED = Parsed()
_MOST_FRAMES = 40
_BROKEN = (Outcome.MALFORMED_JSON, Outcome.UNBALANCED_JSON)
_MENDABLE = (Outcome.PARSER_FAILED, Outcome.MALFORMED_JSON)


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


class _Match(NamedTuple):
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


def hear(heard: Heard, caller: FrameType) -> None:
    given, parser = Wording(heard.text), (id(caller.f_code), caller.f_lasti, heard.is_valid is None)
    with book.lock:
        match = _best(heard, given, parser)
    if match is None:
        return
    attempt, before, call = match.attempt, match.attempt.evidence, current_call.get()
    is_entry = heard.is_valid is False and not match.is_most
    if heard.is_failure and not is_entry and (not _wants_json(attempt, call) or _is_partial(heard, given, match)):
        return
    parsed = _with(heard, given, match, parser, caller)
    # Each further entry that a validator accepts is no news.
    is_news = parsed != before.parsed or match.is_most or heard.is_failure or before.raised
    if not is_news or _is_inner_parse(caller):
        return

    reply, own, raised = before.reply, before.own, before.raised
    evidence: dict[str, Any] = {"parsed": parsed}
    if reply is not None and own is not None and own.outcome is Outcome.UNVERIFIED:
        finding = finding_of(read_reply(reply, ANY_JSON), ANY_JSON)
        is_telling = not finding.is_failure or (match.is_most and finding.outcome in _BROKEN)
        evidence["own"] = finding if heard.is_failure or is_telling else own
    if raised is not None and parsed.is_read and raised.finding.outcome in _MENDABLE:
        evidence["raised"] = None
    if call is not None and not call.is_explained:
        call.note_parse(attempt)
    book.tell(attempt, None, evidence)


def _with(heard: Heard, given: Wording, match: _Match, parser: object, caller: FrameType) -> Parsed:
    """What is known of the answer's parses, this one included."""
    earlier, reply = match.attempt.evidence.parsed or _NOT_PARSED, match.attempt.evidence.reply
    parts, refusals = dict(earlier.parts), earlier.refusals
    if heard.is_valid is False and not match.is_most:
        refusals = refusals.refuse(given, match.piece)
    elif heard.is_valid:
        refusals = Refusals() if match.is_most else refusals.accept(given, match.piece)
    if not match.attempt.is_in_flight:
        parse = parts.get(match.part, Parse())
        # Programs try one way of cutting the text after another, so for syntax one success is enough.
        is_valid = parse.is_valid if heard.is_valid is None or not match.is_most else heard.is_valid
        parts[match.part] = Parse(parse.is_json or heard.is_json, is_valid)
    site = place_of(traceback.walk_stack(caller)) if heard.is_failure else earlier.site
    parsers = earlier.parsers if parser in earlier.parsers else (*earlier.parsers[-_MOST_FRAMES:], parser)
    return Parsed(parts, len(reply.arguments) if reply else 0, site, parsers, match.newest_twin, refusals)


def _best(heard: Heard, given: Wording, parser: object) -> _Match | None:
    """The newest answer with that text which this parser has not yet been given, and this task's before another's."""
    memory, owner = book.memory, current_owner()
    likely = memory.index.likely(given)
    if (stream := streams.latest) and stream.is_in_flight and heard.is_valid is not None:
        likely = chain([stream] if heard.is_failure or stream.evidence.parsed else [], likely)

    def is_own(attempt: Attempt) -> bool:
        return (home := memory.homes.get(attempt)) is not None and home.recall.latest(owner) is attempt

    def is_new(attempt: Attempt) -> bool:
        return (parsed := attempt.evidence.parsed) is None or parser not in parsed.parsers

    def rank(match: _Match) -> tuple[int, ...]:
        attempt, parsed = match.attempt, match.attempt.evidence.parsed
        is_literal = given.text in attempt.wordings[match.part].text
        # Else the second parse of a later answer would erase this one's failure.
        is_current = parsed is None or parsed.newest_twin >= newest
        own, new = is_own(attempt), is_new(attempt)
        return attempt.is_in_flight, match.is_most, own and new, is_literal, is_current, new, own, attempt.order

    found = []
    for attempt in likely:
        if (match := _match(attempt, heard, given)) and (attempt.is_in_flight or not is_stale(attempt)):
            found.append(match)
            if is_own(attempt) and (is_new(attempt) if match.is_most else not heard.is_failure):
                break  # Its own task's answer is the likeliest source.
    if not found:
        return None
    newest = max(each.attempt.order for each in found)
    best = max(found, key=rank) if found[1:] else found[0]
    return best._replace(newest_twin=newest) if heard.is_failure or best.attempt in memory.completions else None


def _match(attempt: Attempt, heard: Heard, given: Wording) -> _Match | None:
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
            found = _Match(attempt, part, True)
        elif found is None and (piece is not None or _tells_something(attempt, heard, given, wording)):
            found = _Match(attempt, part, False, piece)
    return found


def _has_refusals(attempt: Attempt) -> bool:
    refusals = (attempt.evidence.parsed or _NOT_PARSED).refusals
    return bool(refusals.copies) or refusals.is_last_word


def _tells_something(attempt: Attempt, heard: Heard, given: Wording, answer: Wording) -> bool:
    """Of a text that is not known for an object in the answer: it was parsed well, or is a stream's refused start."""
    if len(given.letters) < SHORTEST_PART:
        return False
    if not heard.is_failure:
        return isinstance(heard.value, dict | list) and next(scalars(heard.value), None) is not None
    is_refused = heard.is_valid is False and not heard.is_incomplete
    return is_refused and attempt is streams.latest and answer.letters.startswith(given.letters)


def _is_inner_parse(caller: FrameType) -> bool:
    """Our own reading runs the application's validators and repairs, and json_repair tries `json` first."""
    frame: FrameType | None = caller
    for _ in range(_MOST_FRAMES):
        if frame is None or str(frame.f_globals.get("__name__")).startswith(("parsewatch._reading", "json_repair")):
            return frame is not None
        frame = frame.f_back
    return False


def _is_partial(heard: Heard, given: Wording, match: _Match) -> bool:
    """Frameworks parse a stream at each chunk, which fails until it is whole."""
    reply, whole = match.attempt.evidence.reply, match.attempt.wordings[match.part]
    if heard.is_json or reply is None or not reply.was_streamed:
        return False
    return whole.letters.startswith(given.letters) and given.text.strip() != whole.text.strip()


def _wants_json(attempt: Attempt, parser: CallState | None) -> bool:
    """Programs also try `json.loads` on plain text."""
    own, reply = attempt.evidence.own, attempt.evidence.reply
    if (shape := (own and own.shape) or (parser and parser.options.shape)) is not None:
        return not isinstance(shape, Text)
    return (
        attempt.sent is not None and reply is not None and not reply.arguments and attempt.sent.question.mentions_json
    )
