"""What the reader hands back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from parsewatch._events import UNDERSTOOD, EmptyExtraction, Outcome, UnreadableAnswer

Value = TypeVar("Value")
Item = TypeVar("Item")
FieldErrors = Mapping[tuple[str, str], int]
ErrorCounts = Counter[tuple[str, str]]


@dataclass(frozen=True, init=False, repr=False)
class Reading(Generic[Value, Item]):
    """One answer, read. Its `repr` shows counts only, so it is safe to log."""

    outcome: Outcome
    value: Value | None
    """The validated answer (with `key` or `item` alone, the entries); None if it was not understood."""
    items: list[Item]
    """The usable entries; always a list."""
    offered: int
    """How many entries the answer held."""
    field_errors: FieldErrors
    """Validation failures, counted by (schema path, pydantic error type)."""

    def __init__(
        self,
        outcome: Outcome,
        value: Value | None = None,
        items: list[Item] | None = None,
        offered: int = 0,
        field_errors: FieldErrors | None = None,
    ) -> None:
        # A frozen dataclass's own __init__ costs three times as much.
        fields = self.__dict__
        fields["outcome"] = outcome
        fields["value"] = value
        fields["items"] = [] if items is None else items
        fields["offered"] = offered
        fields["field_errors"] = field_errors or {}

    @property
    def understood(self) -> bool:
        return UNDERSTOOD[self.outcome] is True

    @property
    def dropped(self) -> int:
        """How many of the offered entries validation rejected."""
        return self.offered - len(self.items)

    def unwrap(self, *, allow_empty: bool = True) -> Value:
        """Return `value`, or raise something that a retry library can act on.

        Raises `UnreadableAnswer` unless the answer was understood and, with `allow_empty=False`,
        `EmptyExtraction` if it held no usable entry.
        """
        if not self.understood:
            raise UnreadableAnswer(self.outcome) from None
        if not allow_empty and is_empty(self):
            raise EmptyExtraction(self.outcome) from None
        return cast(Value, self.value)

    def __repr__(self) -> str:
        return f"Reading(outcome='{self.outcome}', offered={self.offered}, dropped={self.dropped})"


@dataclass(frozen=True, init=False, repr=False)
class RepairedToNothing(Reading[Any, Any]):
    """An empty result that needed `repair`: its outcome alone would hide that it is empty."""


AnyReading = Reading[Any, Any]


def is_empty(reading: AnyReading) -> bool:
    empty_outcomes = (Outcome.EMPTY_RESULT, Outcome.ALL_CANDIDATES_INVALID)
    return reading.outcome in empty_outcomes or isinstance(reading, RepairedToNothing)
