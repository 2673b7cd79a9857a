"""One model request, or one answer that belongs to none, and the evidence about it."""

import itertools
from typing import Any

from parsewatch._calls import clock
from parsewatch._calls.marks import Marks
from parsewatch._calls.owners import current_owner
from parsewatch._calls.questions import Question
from parsewatch._calls.sent import Sent
from parsewatch._calls.settling import Evidence, Finding, parser_stage, settle
from parsewatch._calls.state import CallState
from parsewatch._calls.tally import Standing
from parsewatch._calls.wording import Wording
from parsewatch._events import UNDERSTOOD, Answer, CallEnd, Event, Loss, Outcome
from parsewatch._metrics.ledger import as_label
from parsewatch._reading.reply import Reply

# For each entry of parsed data, whose size cannot be had cheaply.
_PARSED_BYTES = 1024
_MANY_CALLS = 50
_NO_EVIDENCE = Evidence()

_next_order = itertools.count().__next__


class Attempt:
    standing: Standing | None = None
    """As the evidence so far settles it; None while there is no answer."""
    is_failure = False
    is_void = False
    """It turned out to be no answer: a request that was retried, a stream that was left, a cache hit."""
    counted: Answer | None = None
    told: tuple[type, ...] = ()
    """The kinds of event that it has given, each of which it gives once."""
    named_by: CallState | None = None
    marks: Marks | None = None
    spoken_at = 0.0
    """When the first evidence came that is not counted yet."""
    failed_at = 0.0
    given_to: tuple[str, ...] = ()
    """The steps of the calls that had it in their arguments, and counted no answer for that."""
    _model: str | None = None
    _default_model: str | None = None
    _prompt_version: str | None = None
    _willed: object = None
    _wordings: list[Wording] | None = None

    def __init__(self, step: str, call: CallState | None, sent: Sent | None = None) -> None:
        self.order = _next_order()
        self.step = step
        self.sent = sent
        self.evidence = _NO_EVIDENCE
        self.owner = current_owner() if call or sent else None
        self.calls: list[CallState] = []
        """Every call that it is an answer of."""
        if call is not None:
            self.join(call, step)

    @classmethod
    def already(cls, counted: Answer, reply: Reply) -> "Attempt":
        """One that has been counted and forgotten, for evidence that comes after that."""
        sent = Sent(None, Question(None, size=0, prompt=None, handler=None), None)
        sent.end((reply.written(),))
        attempt = cls(counted.step, None, sent)
        attempt.counted, attempt.told = counted, (Answer, Loss, CallEnd)
        attempt.note({"reply": reply, "own": Finding(Outcome.UNVERIFIED)})
        return attempt

    def join(self, call: CallState, step: str | None) -> None:
        """Become an answer of `call` and those around it. With a `step`, a call that is new to it names it."""
        if step and call not in self.calls and call is not self.named_by and self.counted is None:
            self.named_by, self.step = call, step
            self._default_model = call.options.model_name or self._default_model
            self._prompt_version = call.options.prompt_version or self._prompt_version
        if len(self.calls) > _MANY_CALLS:  # A parser for each entry, say.
            self.calls = self.open_calls
        for each in call.lineage():
            if each not in self.calls:
                self.calls.append(each)
                each.tally.replace(self.order, None, self.standing)
        call.explain()

    def give_to(self, step: str) -> bool:
        """Whether that step is given it for the first time."""
        is_new = step not in self.given_to
        self.given_to += (step,) * is_new
        return is_new

    def rename(self, step: str | None, model: str | None) -> None:
        if self.counted is None:
            self.step, self._model = step or self.step, model or self._model

    def note(self, changes: dict[str, Any]) -> None:
        """`changes` are fields of `Evidence`."""
        self.evidence = Evidence(**changes) if self.evidence is _NO_EVIDENCE else self.evidence._replace(**changes)
        if "reply" in changes:
            self._wordings = None
            self.is_void = self.is_void and changes["reply"] is None  # A stream that seemed left was read on.
        if not self.is_in_flight and (not self.spoken_at or self.counted is not None):
            self.spoken_at = clock.now()
        self.restate()

    def void(self) -> None:
        if self.counted is None:
            self.is_void = True
            self.restate()

    def use_marks(self) -> Marks:
        self.marks = self.marks or Marks()
        return self.marks

    def restate(self) -> None:
        """Settle on the evidence so far, and tell the calls."""
        before, finding = self.standing, self._settled()
        self.is_failure = finding is not None and UNDERSTOOD[finding.outcome] is False
        self.standing = None if finding is None else self._standing(finding)
        if self.is_failure and not self.failed_at:
            self.failed_at = clock.now()
        if self.standing != before:
            for call in self.calls:
                call.tally.replace(self.order, before, self.standing)

    def revise_will(self, is_done: bool) -> bool:
        """Whether what it would count if its process were killed may have changed since this was last asked."""
        before, self._willed = self._willed, (self.standing, self.told, self.is_in_flight, len(self.calls), is_done)
        return self._willed != before or self.standing is None or self.sent is None

    def take(self, events: list[Event]) -> None:
        """These are being counted."""
        self.told += tuple(map(type, events))
        if isinstance(events[0], Answer):
            self.counted = events[0]

    @property
    def is_in_flight(self) -> bool:
        return self.sent is not None and self.sent.ended_at is None

    @property
    def is_unread(self) -> bool:
        evidence = self.evidence
        return self.sent is not None and not (evidence.verdict or evidence.returned or evidence.is_argument)

    @property
    def has_no_completion(self) -> bool:
        return self.sent is not None and self.sent.ended_at is not None and self.evidence.reply is None

    @property
    def open_calls(self) -> list[CallState]:
        return [call for call in self.calls if not call.is_closed]

    @property
    def wordings(self) -> list[Wording]:
        if self.sent is not None and self.sent.listener is not None:
            return [Wording(self.sent.listener.text())]
        if self._wordings is None and self.evidence.reply is not None:
            parts = self.sent.parts if self.sent else ()
            self._wordings = [Wording(text) for text in dict.fromkeys((self.evidence.reply.written(), *parts))]
        return self._wordings or []

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        if self.sent is not None:
            return self.sent.question.size + sum(map(len, self.sent.parts))
        reply, own = self.evidence.reply, self.evidence.verdict or self.evidence.own
        length = reply.length() if reply else 0
        return _PARSED_BYTES * (64 + (own.offered if own else 0)) if length is None else length

    def _settled(self) -> Finding | None:
        if self.is_void:
            return None
        if self.sent is not None and self.sent.was_cancelled:
            return Finding(Outcome.TIMEOUT) if self.sent.has_timed_out else None
        return settle(self.evidence)

    def _standing(self, finding: Finding) -> Standing:
        evidence, reply = self.evidence, self.evidence.reply
        model = self._model or (reply.model if reply else None) or self._default_model
        failed = evidence.raised or evidence.parsed
        answer = Answer(
            self.step,
            finding.outcome,
            model and as_label(model),
            self._prompt_version,
            reply.length() if reply else None,
            reply.stop if reply else None,
            finding.offered,
            finding.kept,
            finding.field_errors,
            failed.site if failed else None,
            self.sent.error if self.sent and reply is None else None,
        )
        return Standing(
            self.marks.cite(answer) if self.marks else answer,
            parser_stage(evidence, finding),
            self.sent is not None and self.sent.is_tool_turn,
            self.is_failure and self._is_recovered(),
        )

    def _is_recovered(self) -> bool:
        """Where requests are seen, by a retry of the same question; elsewhere, as `retrying=True` declares."""
        if Loss in self.told:
            return self.standing is not None and self.standing.is_recovered
        if self.sent is not None:
            return self.sent.is_retried_well
        return any(call.options.retrying and call.tally.ends_well(self.step, self.order) for call in self.calls)
