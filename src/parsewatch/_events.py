"""The names of what can happen to an answer and to a call."""

from enum import Enum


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
        """Whether the answer could be read; None where no answer was seen."""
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
