"""What can happen to an answer and to a call, and the frozen events that tell of it."""

from collections.abc import Mapping
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple


class _Name(str, Enum):
    def __str__(self) -> str:
        return str.__str__(self)

    # Enum hashes in Python, and these are dictionary keys on every watched call.
    __hash__ = str.__hash__


class Outcome(_Name):
    """What became of one model reply."""

    OK = "ok"
    EMPTY_RESULT = "empty_result"
    ALL_CANDIDATES_INVALID = "all_candidates_invalid"
    REPAIRED = "repaired"
    EMPTY_RESPONSE = "empty_response"
    NO_JSON_FOUND = "no_json_found"
    UNBALANCED_JSON = "unbalanced_json"
    MALFORMED_JSON = "malformed_json"
    MISSING_KEY = "missing_key"
    SCHEMA_MISMATCH = "schema_mismatch"
    AMBIGUOUS_JSON = "ambiguous_json"
    PARSER_FAILED = "parser_failed"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    FILTERED = "filtered"
    OVERSIZED = "oversized"
    TIMEOUT = "timeout"
    PROVIDER_ERROR = "provider_error"
    OTHER_ERROR = "other_error"
    UNVERIFIED = "unverified"
    UNEXPLAINED_EMPTY = "unexplained_empty"

    @property
    def understood(self) -> bool | None:
        """Whether the answer could be read; None where nothing checked it."""
        return UNDERSTOOD[self]


UNDERSTOOD: dict[Outcome, bool | None] = {
    **dict.fromkeys(Outcome, False),
    **dict.fromkeys((Outcome.OK, Outcome.EMPTY_RESULT, Outcome.ALL_CANDIDATES_INVALID, Outcome.REPAIRED), True),
    **dict.fromkeys((Outcome.UNVERIFIED, Outcome.UNEXPLAINED_EMPTY)),
}


class Result(_Name):
    """How one watched call ended."""

    CLEAN = "clean"
    RECOVERED = "recovered"
    DEGRADED = "degraded"
    SWALLOWED = "swallowed"
    RAISED = "raised"
    CANCELLED = "cancelled"
    UNOBSERVED = "unobserved"


class Prompt(NamedTuple):
    content: Any = None
    params: dict[str, Any] | None = None


class Content(NamedTuple):
    """What capture stores of an answer. No other hook is handed it."""

    text: str
    finish_reason: str | None
    is_as_written: bool
    """False where an SDK has parsed, and so closed, an answer that was cut off."""
    prompt: Prompt
    is_json: bool
    schema: Any
    key: str | None
    item: Any
    pick: str | None
    is_lost_by_parser: bool


class Answer(NamedTuple):
    """One answer, settled. Nothing else counts one."""

    step: str
    outcome: Outcome
    model: str | None = None
    prompt_version: str | None = None
    length: int | None = None
    finish_reason: str | None = None
    offered: int = 0
    kept: int = 0
    field_errors: Mapping[tuple[str, str], int] = MappingProxyType({})
    parser: str | None = None
    """`module:line` of the application's parser, if it raised."""
    error: str | None = None
    """An HTTP status or an exception's class, if its request brought no completion."""
    trace: dict[str, str] | None = None
    fixture: str | None = None
    span: Any = None
    content: Content | None = None


class Loss(NamedTuple):
    """What became of an unreadable answer. A retry can take minutes, so this can follow its `Answer` by as long."""

    step: str
    is_recovered: bool
    trace: dict[str, str] | None = None


class Stage(NamedTuple):
    step: str
    name: str
    before: float
    after: float


class Request(NamedTuple):
    step: str


class CallEnd(NamedTuple):
    """One call, with the answers of the calls inside it."""

    step: str
    result: Result | None
    """None in the receipt of a call that is still open."""
    duration: float
    items: int | None = None
    answers: tuple[Answer, ...] = ()
    answers_omitted: int = 0
    stages: Mapping[str, tuple[float, float]] = MappingProxyType({})
    requests: int = 0
    is_amplified: bool = False
    has_raised_on_success: bool = False
    is_empty_parse: bool = False
    """It was given another step's answer, which held something, and returned nothing."""
    prompt: Prompt | None = None


Event = Answer | Loss | Stage | Request | CallEnd


class _OutcomeError(ValueError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome


class UnreadableAnswer(_OutcomeError):
    """Raised by `Reading.unwrap()`. It holds the `outcome` and none of the answer."""

    def __str__(self) -> str:
        return f"the model's answer could not be read: {self.outcome}"


class EmptyExtraction(_OutcomeError):
    """Raised by `Reading.unwrap(allow_empty=False)` for an answer with no usable entry."""

    def __str__(self) -> str:
        return f"the model's answer held no usable entry: {self.outcome}"
