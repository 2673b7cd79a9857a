"""From the evidence about one attempt to its outcome. Pure."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from parsewatch._calls.refusals import Refusals
from parsewatch._calls.wording import Wording
from parsewatch._events import UNDERSTOOD, Outcome
from parsewatch._reading.choice import Pick
from parsewatch._reading.exceptions import FROM_PROVIDER
from parsewatch._reading.reply import Reply
from parsewatch._reading.result import AnyReading
from parsewatch._reading.shapes import Shape
from parsewatch._reading.stops import VERDICTS

UNKNOWN_TOOL = ("(root)", "unknown_tool")
"""The field error of a call to a tool that was not offered."""


class Finding(NamedTuple):
    """A reading without its values, which can be large and are the application's."""

    outcome: Outcome
    offered: int = 0
    kept: int = 0
    field_errors: Mapping[tuple[str, str], int] = MappingProxyType({})
    shape: Shape | None = None
    pick: Pick | None = None
    may_be_accepted: bool = False
    """It does not fit what the request declared, and the application's own validator has the last word."""
    is_assumed: bool = False
    """Nothing declared a shape. It was read as one JSON value because a parser took it for one."""

    @property
    def is_failure(self) -> bool:
        return UNDERSTOOD[self.outcome] is False


def finding_of(reading: AnyReading, shape: Shape | None, pick: Pick | None = None) -> Finding:
    return Finding(reading.outcome, reading.offered, len(reading.items), reading.field_errors, shape, pick)


class Raised(NamedTuple):
    """An exception, by what it says on its own."""

    finding: Finding
    site: str | None


class Returned(NamedTuple):
    """What the application's parser gave back."""

    items: int | None
    is_from_answer: bool = False
    """It holds words of the answer, so it is no default. Only looked for where it matters."""


class Parse(NamedTuple):
    is_json: bool = False
    is_valid: bool | None = None


class Parsed(NamedTuple):
    """What the application's parsers were heard to make of each part of an answer."""

    parts: Mapping[int, Parse] = MappingProxyType({})
    tool_calls: int = 0
    site: str | None = None
    parsers: tuple[object, ...] = ()
    arrivals: int = 0
    """How many completions had come when it was last parsed."""
    refusals: Refusals = Refusals()

    @property
    def has_failed(self) -> bool:
        return self.refusals.took_all or any(not each.is_json or each.is_valid is False for each in self.parts.values())

    @property
    def is_read(self) -> bool:
        return not self.has_failed and len(self.parts) >= max(1, self.tool_calls)

    @property
    def is_accepted(self) -> bool:
        return self.is_read and all(each.is_valid for each in self.parts.values())


class Evidence(NamedTuple):
    reply: Reply | None = None
    failure: Outcome | None = None
    """Why a request ended in no completion."""
    own: Finding | None = None
    """Our reading of the reply, against the best shape that there is."""
    verdict: Finding | None = None
    """A verb's."""
    raised: Raised | None = None
    returned: Returned | None = None
    is_argument: bool = False
    """It was given to a function that does nothing but parse it."""
    spoken: Wording | None = None
    """What the verb was handed."""
    parsed: Parsed | None = None


def settle(evidence: Evidence) -> Finding | None:
    """Strongest evidence first. None while there is no answer."""
    reply, failure, own, verdict, raised, returned, _, _, parsed = evidence
    if failure is not None:
        return Finding(failure)
    if own is not None and is_beyond_parsing(own, reply):
        return own
    if verdict is not None:
        return verdict
    if own is None or (raised is not None and raised.finding.outcome in FROM_PROVIDER):
        return raised.finding if raised else None

    has_result = returned is not None and returned.is_from_answer
    if (raised is not None or (parsed is not None and parsed.has_failed)) and not has_result:
        errors = raised.finding.field_errors if raised else own.field_errors
        return (
            own
            if own.is_failure
            else own._replace(outcome=Outcome.PARSER_FAILED, offered=0, kept=0, field_errors=errors)
        )
    if own.outcome is Outcome.MALFORMED_JSON and (has_result or (parsed is not None and parsed.is_read)):
        items = (returned.items or 0) if returned else 0
        return own._replace(outcome=Outcome.REPAIRED, offered=items, kept=items)
    if own.is_assumed and own.outcome is Outcome.AMBIGUOUS_JSON and parsed is not None and parsed.is_read:
        return Finding(Outcome.UNVERIFIED)  # JSON Lines, say.
    if own.may_be_accepted and parsed is not None and parsed.is_accepted:
        return Finding(Outcome.OK, shape=own.shape)
    return own


def parser_stage(evidence: Evidence, finding: Finding) -> tuple[int, int] | None:
    """How many entries the application's parser was given and gave back, where that is known."""
    returned, parsed = evidence.returned, evidence.parsed
    if finding.is_failure:
        return None
    if finding.kept and evidence.raised is not None and not (returned and returned.is_from_answer):
        return finding.kept, 0
    items = returned.items if returned and finding.kept else None
    # Any other function may merge or filter what it parsed, so only "nothing" tells of a loss.
    if items is not None and (evidence.is_argument or not items):
        return finding.kept, min(items, finding.kept)
    if parsed is not None and parsed.refusals.copies and not evidence.verdict:
        return parsed.refusals.among, parsed.refusals.among - parsed.refusals.dropped
    return None if items is None else (finding.kept, finding.kept)


def is_parsed_well(evidence: Evidence) -> bool:
    """We could read it, so could the application, and nothing has been refused."""
    own, parsed = evidence.own, evidence.parsed
    if own is None or parsed is None or evidence.raised is not None:
        return False
    return UNDERSTOOD[own.outcome] is True and parsed.is_read and not parsed.refusals.copies


def is_beyond_parsing(own: Finding, reply: Reply | None) -> bool:
    """The provider reported the failure, or the text is cut off."""
    is_reported = own.outcome in FROM_PROVIDER or (reply is not None and VERDICTS.get(reply.stop or "") is not None)
    return own.is_failure and (is_reported or own.outcome is Outcome.UNBALANCED_JSON)
