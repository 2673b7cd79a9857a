"""The one place where attempts change, and where what comes due is counted."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

from parsewatch._calls import clock
from parsewatch._calls.attempt import Attempt
from parsewatch._calls.clock import Clock
from parsewatch._calls.memory import Memory
from parsewatch._calls.sent import Sent
from parsewatch._calls.state import CallState
from parsewatch._calls.timing import Occasion, due, is_being_parsed
from parsewatch._events import Event, Outcome, Prompt
from parsewatch._hooks.span import current_span
from parsewatch._runtime import runtime

MAX_FLIGHT_SECONDS = 3600

Due = list[tuple[Attempt, list[Event]]]


class Book:
    """Every change is made under one lock. Events are emitted after it, since hooks run the user's code."""

    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self.lock = threading.RLock()
        self.memory = Memory()
        self._clock = Clock(self.tick, self.flush)

    def send(self, attempt: Attempt) -> None:
        sent = attempt.sent
        assert sent is not None
        with self.lock:
            _enter_span(attempt)
            scope, found = self.memory.scope_of(sent.calls), []
            retried = scope.retries.link(attempt, scope.recall.latest(attempt.owner))
            # A retry from another call site belongs to the step that it makes up for.
            attempt.rename(retried.step if retried and sent.is_own_call else runtime.meter(attempt.step).label, None)
            if retried is not None and retried.sent is not None and retried.has_no_completion:
                sent.follow(retried.sent)
                retried.void()
                found = self._advance(retried)
            found += self._advance(attempt)
        self._publish(found)

    def receive(
        self, attempt: Attempt, change: Callable[[Sent], None], evidence: dict[str, Any], *names: object
    ) -> None:
        """Something came of a request. `names` are the objects by which an exception can refer to it."""
        assert attempt.sent is not None
        with self.lock:
            change(attempt.sent)
            attempt.note(evidence)
            self.memory.keep(attempt).recall.refresh(attempt)
            self.memory.sightings.add(attempt, names)
            if evidence.get("reply"):
                self.memory.index.add(attempt)
            found = self._advance(attempt)
        self._publish(found)

    def cancel(self, attempt: Attempt, error: BaseException) -> None:
        with self.lock:
            recall = self.memory.keep(attempt).recall
            # A task that has gone on to another request was in no race.
            rivals = [each.sent for each in recall.recent if each.sent and recall.latest(each.owner) is each]
        self.receive(attempt, lambda sent: sent.cancel(rivals), {"reply": None}, error)

    def tell(
        self,
        attempt: Attempt,
        call: CallState | None,
        evidence: dict[str, Any],
        names: Iterable[object] = (),
        caught_at: object = None,
    ) -> None:
        """Evidence from the application, which stands in `call`. `names` are the exceptions that it came with."""
        with self.lock:
            if call is not None and call is not attempt.named_by:
                attempt.join(call, None)
            _enter_span(attempt)
            attempt.note(evidence)
            if names or attempt in self.memory.homes:
                self.memory.keep(attempt)
                self.memory.sightings.add(attempt, names, caught_at)
            found = self._advance(attempt)
        # A verb's span may end before its answer is counted.
        self._publish(found or ([(attempt, [])] if "verdict" in evidence else []))

    def void(self, attempt: Attempt) -> None:
        with self.lock:
            attempt.void()
            found = self._advance(attempt)
        self._publish(found)

    def attempts_of(self, call: CallState) -> list[Attempt]:
        scope = self.memory.scopes.get(call)
        return list(scope.attempts) if scope else []

    def close(self, call: CallState, argument: Attempt | None) -> None:
        """Count what waited only for this call, which has ended."""
        if argument is None and call not in self.memory.scopes:
            return
        attempts = self.attempts_of(call)
        attempts += [argument] if argument is not None and argument not in self.memory.homes else []
        found: Due = []
        for attempt in attempts:
            self._end_if_left(attempt, is_late=attempt.is_in_flight and not attempt.open_calls)
        with self.lock:
            for attempt in attempts:
                if attempt.counted is None:
                    if attempt.named_by is call:
                        _enter_span(attempt)
                    found.append((attempt, []))
                if attempt is argument or attempt in self.memory.waiting:
                    found += self._review(attempt, None if attempt.open_calls else Occasion.CALLS_ENDED)
            self.memory.close(call)
        self._publish(found)

    def flush(self) -> None:
        self._sweep(Occasion.FLUSH)

    def clear(self) -> None:
        """Count what waits and forget it, before counts start going somewhere else."""
        self.flush()
        with self.lock:
            self.memory.clear()

    def tick(self) -> None:
        self._sweep(None)
        with self.lock:
            if not self.memory.waiting:
                self._clock.stop()

    def _sweep(self, occasion: Occasion | None) -> None:
        with self.lock:
            waiting = list(self.memory.waiting)
        for attempt in waiting:
            try:
                self._look_at(attempt, occasion)
            except Exception as error:
                runtime.problem("internal_error", "cannot count what waits", error)
                with self.lock:
                    self.memory.waiting.remove(attempt)

    def _look_at(self, attempt: Attempt, occasion: Occasion | None) -> None:
        self._end_if_left(attempt, is_late=occasion is Occasion.FLUSH)
        if attempt.sent and attempt.is_in_flight and clock.now() - attempt.sent.at > MAX_FLIGHT_SECONDS:
            self.receive(attempt, Sent.end, {"failure": Outcome.TIMEOUT, "reply": None})
        with self.lock:
            is_ripe = attempt in self.memory.waiting and (attempt.standing is None or any(due(attempt, occasion)))
            found = self._review(attempt, occasion) if is_ripe else []
        self._publish(found)

    def _end_if_left(self, attempt: Attempt, *, is_late: bool) -> None:
        """A stream that is left early is no answer, unless its value was whole or the application spoke of it."""
        listener = attempt.sent.listener if attempt.sent else None
        if listener is not None and (listener.is_left() or (is_late and attempt.standing is not None)):
            listener.judge_so_far()
            with self.lock:
                if not attempt.is_in_flight:
                    return
                if attempt.standing is None:
                    attempt.void()
            self.receive(attempt, Sent.end, {})

    def _review(self, attempt: Attempt, occasion: Occasion | None) -> Due:
        """A failure or a cancellation also depends on what has become of other attempts and of calls."""
        if attempt.is_failure or attempt.standing is None:
            attempt.restate()
        return self._advance(attempt, occasion)

    def _advance(self, attempt: Attempt, occasion: Occasion | None = None) -> Due:
        memory = self.memory
        events, is_done = due(attempt, occasion)
        found: Due = []
        if events:
            attempt.take(events)
            found.append((attempt, events))
        if attempt not in memory.homes and (is_done or is_being_parsed(attempt)):
            if is_done and (calls := attempt.open_calls):
                calls[-1].remember(attempt)
            return found

        home = memory.keep(attempt)
        earlier = home.retries.review(attempt, home.recall) if attempt.sent else []
        if runtime.keeps_will and attempt.revise_will(is_done):
            runtime.bequeath(attempt.order, [] if is_done else due(attempt, Occasion.FLUSH)[0])
        if is_done:
            home.retries.give_up(attempt)
        else:
            self._clock.start()
        memory.shelve(attempt, is_counted=is_done)
        for each in earlier:
            found += self._advance(each)
        while not is_done and memory.waiting.is_overfull:
            if (oldest := memory.waiting.oldest).is_in_flight or is_being_parsed(oldest):
                memory.forget(oldest)  # Its request or its parser holds it, and brings it back.
            else:
                found += self._review(oldest, Occasion.FLUSH)
        return found

    def _publish(self, found: Due) -> None:
        for attempt, events in found:
            marks = attempt.use_marks() if runtime.capture else attempt.marks
            if marks and attempt.standing and marks.write(attempt.standing, attempt.evidence, _prompt_of(attempt)):
                with self.lock:
                    attempt.restate()
            for event in events:
                runtime.emit(marks.cite(event) if marks else event)


def _enter_span(attempt: Attempt) -> None:
    if (span := current_span()) is not None:
        attempt.use_marks().enter(span)


def _prompt_of(attempt: Attempt) -> Prompt:
    asked = attempt.sent.question.prompt if attempt.sent else None
    return asked or next((call.prompt for call in attempt.calls if call.prompt), Prompt())


book = Book()
runtime.before_flush(book.flush)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=book.start_afresh)
