"""Keeping what parsewatch sees, for a test to assert on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from parsewatch._calls.book import book
from parsewatch._receipts import AnswerRecord, Receipt
from parsewatch._runtime import runtime


@dataclass
class Recording:
    answers: list[AnswerRecord] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)
    """One for each call, in the order in which they ended."""

    @property
    def outcomes(self) -> list[str]:
        return [str(answer.outcome) for answer in self.answers]

    @property
    def results(self) -> list[str]:
        return [str(receipt.result) for receipt in self.receipts]


@contextmanager
def recording() -> Iterator[Recording]:
    """Record every answer and call of this process, in any thread or task, until the block ends.

    Meanwhile nothing reaches the real metrics, log, sinks, spans or capture directory.
    """
    recorded = Recording()

    def keep(event: AnswerRecord | Receipt) -> None:
        if isinstance(event, Receipt):
            recorded.receipts.append(event)
        else:
            recorded.answers.append(event)

    book.clear()
    with runtime.isolated(keep):
        try:
            yield recorded
        finally:
            book.clear()
