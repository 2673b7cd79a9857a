"""An answer that is handed to a verb, or to a parser as its argument, as evidence."""

from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.recall import Role, holds
from parsewatch._calls.search import Search, may_find
from parsewatch._calls.settling import Finding, Returned, finding_of, is_beyond_parsing
from parsewatch._calls.state import CallState
from parsewatch._calls.telling import tell
from parsewatch._calls.wording import Wording
from parsewatch._reading.choice import Pick
from parsewatch._reading.reader import read_reply
from parsewatch._reading.repairs import Repair
from parsewatch._reading.reply import Reply
from parsewatch._reading.result import AnyReading, is_empty
from parsewatch._reading.shapes import ANY_JSON, Shape
from parsewatch._runtime import runtime


class Handed:
    """A reply, and the attempt that it speaks of. Nothing here raises."""

    attempt: Attempt | None = None
    _wording: Wording | None = None
    _is_whole = False

    def __init__(self, call: CallState | None, reply: Reply, role: Role, step: object = None) -> None:
        self._call, self._reply, self._role, self._step = call, reply, role, step
        try:
            if may_find(call, role):
                self._find()
        except Exception as error:
            runtime.problem("internal_error", "cannot match an answer with its request", error)

    def read(
        self, shape: Shape, model: object = None, pick: Pick | None = None, repair: Repair | None = None
    ) -> AnyReading:
        reading = read_reply(self._reply, shape, pick, repair)
        try:
            finding = finding_of(reading, shape, pick)
            is_argument = self._role is Role.ARGUMENT
            if self.attempt is None and self._wording is not None and reading.understood:
                self._find_failure(is_empty(reading))
            if self.attempt is None:
                evidence: dict[str, Any] = {"reply": self._reply, "own" if is_argument else "verdict": finding}
            else:
                evidence = self._weigh(self.attempt, reading, finding)
            if is_argument:
                evidence["is_argument"] = True
            self.attempt = tell(self.attempt, self._call, self._step, evidence, model)
        except Exception as error:
            runtime.problem("internal_error", "cannot count an answer", error)
        return reading

    def revised(self, reply: Reply) -> "Handed":
        """A stream went on after its stop reason."""
        self._reply, self._wording, self._is_whole = reply, Wording(reply.written()), True
        if self.attempt is not None and self.attempt.sent is None:
            book.tell(self.attempt, None, {"reply": reply})
        return self

    def _find(self) -> None:
        call, role = self._call, self._role
        self._wording = wording = Wording(self._reply.written())
        with book.lock:
            search = Search(call)
            attempt = search.by_wording(wording, role, self._reply.id)
            if attempt is None or search.is_spent(attempt, role):
                attempt = book.memory.revive(self._reply) or attempt
            if attempt is None and not (call and call.skips(self._step)):
                attempt = next(iter(search.unspoken()), None) or search.resembling(wording)
                attempt = attempt or (_unread_argument(search) if role is Role.VERB else None)
            search.claim(attempt, role)
        self.attempt = attempt
        source = attempt.evidence.reply if attempt else None
        if attempt is not None and source is not None and not attempt.is_in_flight:
            self._is_whole = attempt.wordings[0].text == wording.text and not source.may_be_cut
            if self._is_whole and self._reply.length() is not None:
                self._reply.stop = source.stop or self._reply.stop

    def _find_failure(self, is_empty: bool) -> None:
        """What is no completion's may be a fallback, for a request that has failed."""
        with book.lock:
            search = Search(self._call)
            elsewhere = (each for each in (search.handed_over() if is_empty else ()) if each.has_no_completion)
            self.attempt = search.reported_failure(self._role) or next(elsewhere, None)
            search.claim(self.attempt, self._role)

    def _weigh(self, attempt: Attempt, reading: AnyReading, finding: Finding) -> dict[str, Any]:
        earlier, source = attempt.evidence, attempt.evidence.reply
        if self._role is Role.VERB:
            evidence: dict[str, Any] = {"raised": None, "returned": None, **self._verdict(attempt, finding)}
        elif earlier.verdict or (earlier.own and earlier.own.shape and finding.shape is ANY_JSON):
            return {}
        else:
            evidence = {}
        if attempt.is_in_flight or source is None:
            return {**evidence, "own": finding, "reply": self._reply if attempt.is_in_flight else None}

        assert finding.shape is not None and self._wording is not None
        worst, *other_parts = attempt.wordings
        is_other_choice = not worst.holds(self._wording, 1) and any(
            each.text == self._wording.text for each in other_parts
        )
        if is_other_choice and earlier.own is not None and earlier.own.is_failure:
            return {}
        is_same = self._is_whole and self._reply.stop == source.stop
        actual = finding if is_same else finding_of(read_reply(source, finding.shape, finding.pick), finding.shape)
        if reading.understood and not is_same and not self._is_drawn_from(attempt, reading):
            # A fallback that stands in for an answer does not make that answer understood.
            if attempt.is_failure:
                return {}
            if is_empty(reading) and actual.is_failure:
                return {"own": actual}
            if is_empty(reading) and actual.kept and not earlier.verdict:
                return {"own": actual, "returned": Returned(0)}
        return {**evidence, "own": actual if is_beyond_parsing(actual, source) else finding}

    def _verdict(self, attempt: Attempt, finding: Finding) -> dict[str, Any]:
        """Of two readings of one text the later counts, and of two parts of an answer the worse."""
        earlier, spoken, wording = attempt.evidence.verdict, attempt.evidence.spoken, self._wording
        if earlier is not None and earlier.is_failure and spoken is not None and spoken.text and wording is not None:
            is_same_text = spoken.holds(wording, 1) or wording.holds(spoken, 1)
            return {"verdict": finding, "spoken": wording} if is_same_text else {}
        return {"verdict": finding, "spoken": wording}

    def _is_drawn_from(self, attempt: Attempt, reading: AnyReading) -> bool:
        assert self._wording is not None
        if is_empty(reading):  # Its keys alone are in every answer.
            bare = "".join(self._wording.text.split())
            return any(bare in "".join(each.text.split()) for each in attempt.wordings)
        return holds(attempt, self._wording, 1) or any(each.mentions(reading.value) for each in attempt.wordings)


def tell_outcome(call: CallState | None, step: object, finding: Finding, model: object) -> None:
    """For a verdict that comes with no text."""
    attempt = None
    if may_find(call, Role.VERB) and not (call and call.skips(step)):
        with book.lock:
            search = Search(call)
            attempt = next(iter(search.unspoken() or search.handed_over()), None) or _unread_argument(search)
            search.claim(attempt, Role.VERB)
    tell(attempt, call, step, {"verdict": finding, "raised": None, "returned": None}, model)


def _unread_argument(search: Search) -> Attempt | None:
    argument = search.being_parsed()
    return argument if argument is not None and argument.evidence.verdict is None else None
