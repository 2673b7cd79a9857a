"""A parse that was overheard, as evidence."""

import traceback
from types import FrameType
from typing import Any

from parsewatch._calls.book import book
from parsewatch._calls.owners import current_owner
from parsewatch._calls.places import place_of
from parsewatch._calls.refusals import Refusals
from parsewatch._calls.settling import Parse, Parsed, finding_of
from parsewatch._calls.sources import Heard, Match, Source
from parsewatch._calls.state import current_call
from parsewatch._calls.wanting import wants_json
from parsewatch._calls.wording import Wording
from parsewatch._events import Outcome
from parsewatch._reading.reader import read_reply
from parsewatch._reading.shapes import ANY_JSON

_NOT_PARSED = Parsed()
_MOST_FRAMES = 40
_BROKEN = (Outcome.MALFORMED_JSON, Outcome.UNBALANCED_JSON)
_MENDABLE = (Outcome.PARSER_FAILED, Outcome.MALFORMED_JSON)


def hear(heard: Heard, caller: FrameType) -> None:
    given, parser = Wording(heard.text), (id(caller.f_code), caller.f_lasti, heard.validator)
    with book.lock:
        match = Source(heard, given, parser, owner := current_owner()).find()
        if match is None or _is_inner_parse(caller):
            return
        book.memory.index.take(match.attempt, owner, has_failed=not heard.is_json)
    attempt, before, call = match.attempt, match.attempt.evidence, current_call.get()
    is_entry, shape = heard.is_valid is False and not match.is_most, call.options.shape if call else None
    if heard.is_failure and not is_entry and (not wants_json(attempt, shape) or _is_partial(heard, given, match)):
        return
    parsed = _with(heard, given, match, parser, caller)
    # Each further entry that a validator accepts is no news.
    is_news = parsed != before.parsed or match.is_most or heard.is_failure or before.raised
    if not is_news:
        return

    reply, own, raised = before.reply, before.own, before.raised
    evidence: dict[str, Any] = {"parsed": parsed}
    if reply is not None and own is not None and own.outcome is Outcome.UNVERIFIED:
        finding = finding_of(read_reply(reply, ANY_JSON), ANY_JSON)._replace(is_assumed=True)
        is_telling = not finding.is_failure or (match.is_most and finding.outcome in _BROKEN)
        evidence["own"] = finding if heard.is_failure or is_telling else own
    if raised is not None and parsed.is_read and raised.finding.outcome in _MENDABLE:
        evidence["raised"] = None
    if call is not None and not call.is_explained:
        call.note_parse(attempt)
    book.tell(attempt, None, evidence)


def _with(heard: Heard, given: Wording, match: Match, parser: object, caller: FrameType) -> Parsed:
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
    return Parsed(parts, len(reply.arguments) if reply else 0, site, parsers, book.memory.index.arrivals, refusals)


def _is_inner_parse(caller: FrameType) -> bool:
    """Our own reading runs the application's validators and repairs, and json_repair tries `json` first."""
    frame: FrameType | None = caller
    for _ in range(_MOST_FRAMES):
        if frame is None or str(frame.f_globals.get("__name__")).startswith(("parsewatch._reading", "json_repair")):
            return frame is not None
        frame = frame.f_back
    return False


def _is_partial(heard: Heard, given: Wording, match: Match) -> bool:
    """Frameworks parse a stream at each chunk, which fails until it is whole."""
    reply, whole = match.attempt.evidence.reply, match.attempt.wordings[match.part]
    if heard.is_json or reply is None or not reply.was_streamed:
        return False
    return whole.letters.startswith(given.letters) and given.text.strip() != whole.text.strip()
