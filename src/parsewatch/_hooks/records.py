"""Events in the public forms that the user's sinks and receipts have."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from _parsewatch_boot.forks import importing
from parsewatch._events import Answer, CallEnd
from parsewatch._metrics.ledger import as_label

if TYPE_CHECKING:
    from parsewatch._receipts import Receipt

Sink = Callable[[Any], object]


def tell_sink(sink: Sink, event: Answer | CallEnd) -> None:
    with importing:
        from parsewatch._receipts import AnswerRecord

    sink(AnswerRecord(**record_fields(event)) if isinstance(event, Answer) else receipt_of(event))


def record_fields(answer: Answer) -> dict[str, Any]:
    return {
        "step": answer.step,
        "outcome": answer.outcome.value,
        "understood": answer.outcome.understood,
        "length": answer.length,
        "finish_reason": answer.finish_reason,
        "offered": answer.offered,
        "kept": answer.kept,
        "model": answer.model,
        "fixture": answer.fixture,
    }


def receipt_of(call: CallEnd) -> "Receipt":
    with importing:
        from parsewatch._receipts import AnswerRecord, Receipt, StageRecord

    return Receipt(
        step=call.step,
        result=call.result,
        answers=[AnswerRecord(**record_fields(answer)) for answer in call.answers],
        answers_omitted=call.answers_omitted,
        stages={as_label(name): StageRecord(before=each[0], after=each[1]) for name, each in call.stages.items()},
        items=call.items,
        requests=call.requests,
    )
