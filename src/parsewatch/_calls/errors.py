"""Exceptions as evidence, whether they escape from a call or are swallowed in it."""

from traceback import walk_tb
from typing import Any

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.places import place_of
from parsewatch._calls.search import Search
from parsewatch._calls.sent import Sent
from parsewatch._calls.settling import Finding, Raised, finding_of
from parsewatch._calls.state import CallState
from parsewatch._calls.telling import tell
from parsewatch._calls.wording import Wording
from parsewatch._events import EmptyExtraction, Outcome, UnreadableAnswer
from parsewatch._interrupts import is_interrupt
from parsewatch._reading import exceptions
from parsewatch._reading.exceptions import FROM_PROVIDER, NO_ANSWER
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON


def is_cancellation(error: BaseException) -> bool:
    """CancelledError, GeneratorExit, KeyboardInterrupt and their kin all stand outside Exception."""
    return not isinstance(error, Exception)


def _was_asked_again(call: CallState | None, handled: BaseException | None) -> bool:
    """Whether its `except` block sent a request, so that what it raises is about the new answer."""
    if handled is None:
        return False
    with book.lock:
        latest = Search(call).latest()
    return latest is not None and latest.sent is not None and latest.sent.question.was_sent_handling(handled)


class Blame:
    """Finds the attempt that an exception speaks of, and tells it."""

    def __init__(self, call: CallState | None, error: BaseException, step: object = None) -> None:
        self._call, self._error, self._step = call, error, step
        self._chain = exceptions.causes(error, with_context=not _was_asked_again(call, error.__context__))
        self._outcome = exceptions.classify(self._chain)
        self._quote = exceptions.quoted(self._chain)
        self._site = place_of(reversed(list(walk_tb(error.__traceback__))))
        traceback = error.__traceback__
        self._caught_at: object = traceback and (traceback.tb_frame.f_code, traceback.tb_lasti)

    def swallow(self) -> None:
        """The application says that this is a failure, so it is one unless it is known to be something else."""
        if self._is_no_news(is_swallowed=True):
            return
        with book.lock:
            search = Search(self._call)
            attempt, latest = self._subject(search), search.latest()
        # Where requests are seen, an exception that brings no answer of its own is no further answer.
        if attempt is None and latest is not None and latest.sent is not None:
            if self._is_of_any_service():
                return
            attempt = None if self._outcome in FROM_PROVIDER or self._quotes_a_text() else latest
        self._tell(attempt)
        if any("Retr" in type(each).__name__ for each in self._chain):
            self._tell_earlier_tries(attempt)

    def escape(self) -> None:
        """Out of a call comes any exception at all, so it counts only if it is surely about an answer."""
        call = self._call
        assert call is not None
        self._caught_at = "escaped"
        if self._is_no_news(is_swallowed=False):
            return
        with book.lock:
            attempt = self._subject(Search(call))
        if attempt is not None and not self._is_parsers_fault(attempt, call):
            attempt = None
        is_from_model = self._outcome in FROM_PROVIDER and not self._is_of_any_service()
        if attempt or is_from_model or (self._outcome is not None and not call.tally.answers):
            self._tell(attempt)
            self._tell_earlier_tries(attempt)

    def _tell_earlier_tries(self, last: Attempt | None) -> None:
        """A retry loop that gives up has rejected the answers before its last one too, though we could read them."""
        if last is None or last.sent is None or self._outcome in (None, *FROM_PROVIDER):
            return
        with book.lock:
            earlier = Search(self._call).unspoken()
        for attempt in earlier:
            sent = attempt.sent
            if sent is None or sent.calls[:1] != last.sent.calls[:1] or not last.sent.question.continues(sent.question):
                return
            if not (sent.is_tool_turn or attempt.is_failure):
                self._tell(attempt)

    def _is_no_news(self, *, is_swallowed: bool) -> bool:
        if is_cancellation(self._error) or any(isinstance(e, UnreadableAnswer | EmptyExtraction) for e in self._chain):
            return True
        with book.lock:
            seen = book.memory.sightings.find([*self._chain, *exceptions.requests_of(self._chain)])
        if seen is None:
            return False
        attempt = seen.attempt
        if attempt.sent is not None and attempt.sent.was_cancelled:
            if self._outcome is Outcome.TIMEOUT:
                book.receive(attempt, Sent.call_timeout, {})
            return attempt.standing is not None or attempt.is_void
        # A mock raises one exception object again and again, and each time is another failure.
        if is_swallowed:
            is_again = seen.caught_at == self._caught_at and not attempt.evidence.is_argument
        else:
            is_again = self._call is not None and seen.at < self._call.started
        return not (is_again and attempt.sent is None and seen.token_is(self._error))

    def _subject(self, search: Search) -> Attempt | None:
        latest = search.latest()
        is_unexplained = latest is not None and latest.is_failure and latest.evidence.raised is None
        if self._outcome in NO_ANSWER:
            failure = latest.standing.answer.outcome if latest and latest.standing and is_unexplained else None
            is_wait = self._outcome is Outcome.TIMEOUT and self._is_of_any_service()
            return latest if failure in NO_ANSWER else search.waited_for() if is_wait else None
        if self._quote is not None and (quoted := search.by_quote(Wording(self._quote.written()))):
            return quoted
        others = sorted(search.handed_over(), key=lambda each: not each.is_failure)
        # A parser may swallow one error for each entry, and they are all about one answer.
        is_same_parser = latest and latest.sent and latest.evidence.raised and latest.evidence.raised.site == self._site
        is_about_latest = (is_same_parser and self._site) or (is_unexplained and not self._quotes_a_text())
        unspoken = next(iter(search.unspoken() or others), None)
        return unspoken or search.being_parsed() or (latest if is_about_latest else None)

    def _is_parsers_fault(self, attempt: Attempt, call: CallState) -> bool:
        if attempt.is_failure or self._outcome in FROM_PROVIDER:
            return call in attempt.calls or self._outcome is not None
        if attempt.evidence.verdict is not None or is_interrupt(self._error):
            return False
        return attempt is call.argument or (self._outcome is not None and not self._quotes_another_text(attempt))

    def _quotes_another_text(self, attempt: Attempt) -> bool:
        quoted = Wording(self._quote.text if self._quote else "")
        return bool(quoted.words.strip()) and all(each.shares_words_with(quoted) < 0.5 for each in attempt.wordings)

    def _is_of_any_service(self) -> bool:
        return self._outcome in NO_ANSWER and not exceptions.is_from_model_sdk(self._chain)

    def _quotes_a_text(self) -> bool:
        return self._quote is not None and self._quote.length() is not None

    def _tell(self, attempt: Attempt | None) -> None:
        call = self._call
        shape = call.options.shape if call else None
        finding = Finding(
            self._outcome or Outcome.OTHER_ERROR, 0, 0, exceptions.field_errors(self._chain, shape), shape or ANY_JSON
        )
        evidence: dict[str, Any] = {"raised": Raised(finding, None if self._outcome in FROM_PROVIDER else self._site)}
        if attempt is None and self._quotes_a_text():
            evidence["reply"] = self._quote
        elif attempt is not None and (reply := self._unchecked_reply(attempt)):
            evidence["own"] = finding_of(read_reply(reply, ANY_JSON), ANY_JSON)
        tell(attempt, call, self._step, evidence, names=self._chain, caught_at=self._caught_at)

    def _unchecked_reply(self, attempt: Attempt) -> Reply | None:
        """A JSON parser's exception shows that JSON was wanted, where no shape said so."""
        own = attempt.evidence.own
        is_json_error = self._outcome is not None and self._outcome not in FROM_PROVIDER
        return attempt.evidence.reply if is_json_error and own and own.outcome is Outcome.UNVERIFIED else None
