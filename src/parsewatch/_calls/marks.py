"""An answer's span and fixture. They are written before it is counted, since spans end and receipts get stored."""

from typing import Any, TypeVar

from parsewatch._calls.settling import Evidence
from parsewatch._calls.tally import Standing
from parsewatch._events import Answer, Content, Event, Loss, Outcome, Prompt
from parsewatch._reading.reader import failing_part
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON, Text
from parsewatch._reading.stops import TOKEN_LIMITS
from parsewatch._runtime import runtime

AnyEvent = TypeVar("AnyEvent", bound=Event)


class Marks:
    _span: Any = None
    _marked: tuple[Outcome, bool] | None = None
    _trace: dict[str, str] | None = None
    _fixture: str | None = None

    def enter(self, span: Any) -> None:
        self._span = span

    def write(self, standing: Standing, evidence: Evidence, prompt: Prompt) -> bool:
        """Returns whether that was news to the hooks."""
        answer, is_emptied = standing.answer, standing.parser_stage is not None and not standing.parser_stage[1]
        if self._marked == (answer.outcome, is_emptied):
            return False
        span = None if self._marked and self._marked[0] is answer.outcome else self._span
        self._marked = answer.outcome, is_emptied
        content = _content(evidence, prompt, is_emptied) if runtime.capture else None
        marked = runtime.mark(answer._replace(span=span, content=content, fixture=None))
        self._trace, self._fixture = marked.trace, marked.fixture
        return True

    def cite(self, event: AnyEvent) -> Any:
        if isinstance(event, Answer):
            return event._replace(trace=self._trace, fixture=self._fixture)
        return event._replace(trace=self._trace) if isinstance(event, Loss) else event


def _content(evidence: Evidence, prompt: Prompt, is_emptied: bool) -> Content:
    finding = evidence.verdict or evidence.own or (evidence.raised.finding if evidence.raised else None)
    shape = finding.shape if finding else None
    reply = failing_part(evidence.reply, shape or ANY_JSON) if evidence.reply else Reply("")
    return Content(
        text=reply.written(),
        finish_reason=reply.stop,
        is_as_written=reply.length() is not None or reply.stop not in TOKEN_LIMITS,
        prompt=prompt,
        is_json=shape is not None and not isinstance(shape, Text),
        schema=shape.schema if shape else None,
        key=shape.key if shape else None,
        item=shape.item if shape else None,
        pick=finding.pick if finding else None,
        is_lost_by_parser=is_emptied,
    )
