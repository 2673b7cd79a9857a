"""Which request is a retry of which, told from what each asked and where it was sent from.

Asking something similar is never enough: chats, follow-up turns and chains all extend or quote an earlier prompt.
"""

from collections.abc import Iterator
from itertools import islice

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.questions import Question
from parsewatch._calls.recall import SHORTEST_PART, Recall, Role
from parsewatch._calls.settling import UNKNOWN_TOOL
from parsewatch._calls.wording import scalars
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON, Text

_MOST_RIVALS = 64
_MOST_QUOTED = 8


class Inquiry:
    """One question: a failed attempt and the retries that followed it."""

    def __init__(self, first: Attempt, *, is_sample: bool) -> None:
        self.is_sample = is_sample
        """One of several with the same messages, so that another task's is no retry of it."""
        self.latest = self.last_failed = first
        self.waiting: dict[Attempt, None] = {}
        self.extended_at = -1
        """The number of the last retry that only added to the messages."""
        self.filed_under: int | None = None

    def recovers(self, failed: Attempt) -> bool:
        latest = self.latest
        if latest is failed or latest.is_in_flight or latest.standing is None or latest.is_failure:
            return False
        return failed.order >= self.extended_at or _answers_anew(latest, failed)


class Retries:
    """The questions that are still unanswered in one outermost call, or outside all calls."""

    def __init__(self) -> None:
        self._inquiries: dict[Attempt, Inquiry] = {}
        self._open: dict[int, dict[Inquiry, None]] = {}

    def link(self, retry: Attempt, previous: Attempt | None) -> Attempt | None:
        """The attempt that a new request retries, if any. `previous` is the last one of its task or thread."""
        if not self._open:
            return None
        for inquiry, is_extension in self._candidates(_question_of(retry), previous):
            if _step_of(inquiry.latest) == _step_of(retry):
                retried = inquiry.latest
                self._unfile(inquiry)
                inquiry.latest, self._inquiries[retry] = retry, inquiry
                inquiry.extended_at = retry.order if is_extension else inquiry.extended_at
                return retried
        return None

    def review(self, attempt: Attempt, recall: Recall) -> list[Attempt]:
        """After new evidence about an attempt. Returns the earlier ones whose fate that changes."""
        inquiry = self._inquiries.get(attempt)
        has_failed = not attempt.is_void and (attempt.is_failure or attempt.has_no_completion)
        if inquiry is None and has_failed:
            inquiry = self._inquiries[attempt] = Inquiry(attempt, is_sample=_is_sample(attempt, recall))
        if inquiry is None or inquiry.latest is not attempt or attempt.is_in_flight:
            return []
        if has_failed:
            inquiry.last_failed, inquiry.waiting[attempt] = attempt, None
        self._unfile(inquiry)
        if has_failed or not (inquiry.last_failed is attempt or inquiry.recovers(inquiry.last_failed)):
            inquiry.filed_under = _question_of(attempt).digests[-1]
            self._open.setdefault(inquiry.filed_under, {})[inquiry] = None
        # In a long run of failures nothing changes for the earlier ones, and they are many.
        oldest = next(iter(inquiry.waiting), attempt)
        if has_failed and not (oldest.standing and oldest.standing.is_recovered):
            return []
        earlier = [each for each in inquiry.waiting if each is not attempt]
        for each in earlier:
            assert each.sent is not None
            each.sent.note_retry(is_good=inquiry.recovers(each), is_counted=attempt.counted is not None)
            each.restate()
        return earlier

    def give_up(self, attempt: Attempt) -> None:
        """Its fate is counted, so no retry can change it."""
        if inquiry := self._inquiries.get(attempt):
            inquiry.waiting.pop(attempt, None)
            if not inquiry.waiting:
                self._unfile(inquiry)

    def forget(self, attempt: Attempt) -> None:
        self.give_up(attempt)
        self._inquiries.pop(attempt, None)

    def _candidates(self, question: Question, previous: Attempt | None) -> Iterator[tuple[Inquiry, bool]]:
        """Best first, each with whether the retry only adds to its messages."""
        own = self._inquiries.get(previous) if previous else None
        starts, whole = question.digests[1:-1], question.digests[-1]
        yield from ((inquiry, False) for inquiry in self._filed(whole, question, own))
        if own and own.latest is previous and own.filed_under is not None:
            answer = own.latest.wordings[0].text if own.latest.wordings else ""
            if question.handles_failure_of(_question_of(own.latest), answer):
                yield own, False
        # A framework may send each request in a task of its own.
        newest = islice(reversed(self._open.values()), _MOST_QUOTED if question.is_from_a_handler else 0)
        for inquiry in [each for filed in newest for each in islice(filed, _MOST_QUOTED)]:
            answers = (wording.text for wording in inquiry.latest.wordings if len(wording.text) >= SHORTEST_PART)
            if question.is_from_a_new_handler(_question_of(inquiry.latest)) and any(map(question.quotes, answers)):
                yield inquiry, False
        for start in reversed(starts):
            yield from ((each, True) for each in self._filed(start, question, own) if _wanted_json(each.last_failed))

    def _filed(self, digest: int, question: Question, own: Inquiry | None) -> Iterator[Inquiry]:
        filed = self._open.get(digest, {})
        for inquiry in [own] if own is not None and own in filed else list(islice(filed, _MOST_RIVALS)):
            if (inquiry is own or not inquiry.is_sample) and question.may_ask_as(_question_of(inquiry.latest)):
                yield inquiry

    def _unfile(self, inquiry: Inquiry) -> None:
        if inquiry.filed_under is not None:
            del self._open[inquiry.filed_under][inquiry]
            if not self._open[inquiry.filed_under]:
                del self._open[inquiry.filed_under]
            inquiry.filed_under = None


def _question_of(attempt: Attempt) -> Question:
    assert attempt.sent is not None
    return attempt.sent.question


def _is_sample(attempt: Attempt, recall: Recall) -> bool:
    others = (each.sent for each in (*recall.recent, *recall.free(Role.VERB, 0)) if each.sent)
    return attempt.sent is not None and any(map(attempt.sent.is_sample_beside, others))


def _step_of(attempt: Attempt) -> str | None:
    """That of the watch around the request."""
    return attempt.sent.calls[0].options.step if attempt.sent and attempt.sent.calls else None


def _wanted_json(failed: Attempt) -> bool:
    evidence = failed.evidence
    finding = evidence.verdict or evidence.own
    shape = finding and finding.shape
    return evidence.reply is not None and shape is not None and not isinstance(shape, Text)


def _answers_anew(retry: Attempt, failed: Attempt) -> bool:
    """Whether a later turn is JSON for the same tool, and holds something. "There is no more" is a follow-up's."""
    reply, first = retry.evidence.reply, failed.evidence.reply
    if reply is None or first is None:
        return False
    had_a_tool = first.tools and UNKNOWN_TOOL not in (failed.evidence.own.field_errors if failed.evidence.own else ())
    is_same_tool = not had_a_tool or not set(first.tools).isdisjoint(reply.tools)
    for wording in retry.wordings if is_same_tool else ():
        if next(scalars(read_reply(Reply(wording.text), ANY_JSON).value), None) is not None:
            return True
    return False
