"""Which attempt a piece of evidence speaks of."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.book import book
from parsewatch._calls.index import is_text_of
from parsewatch._calls.owners import current_owner, may_have_handed_over
from parsewatch._calls.recall import DISTINCTIVE, RECENT, SHORTEST_PART, Role, holds, holds_literally
from parsewatch._calls.state import CallState
from parsewatch._calls.timing import is_fresh, is_stale
from parsewatch._calls.wording import Wording

_MOST_FROM_OUTSIDE = 8
_MOST_IN_A_BATCH = 1000
_MOST_WORDS = 0.75


def may_find(call: CallState | None, role: Role) -> bool:
    """False where a search could find nothing, as in a program that instruments no client."""
    if book.memory.homes or book.memory.unread:
        return True
    while call is not None and not (call.argument or (call.counted_lately and role is Role.ARGUMENT)):
        call = call.parent
    return call is not None


class Search:
    """From where the application stands. Use it under the book's lock."""

    def __init__(self, call: CallState | None) -> None:
        self._calls = call.lineage() if call else []
        self._scope = book.memory.scope_of(self._calls)
        self._recall = self._scope.recall
        self._most = _MOST_IN_A_BATCH if self._calls else 0
        self._parsing: list[Attempt] = [each.argument for each in self._calls if each.argument is not None]
        self._counted: Sequence[Attempt] = (self._calls[-1].counted_lately if self._calls else None) or ()

    def by_wording(self, handed: Wording, role: Role, response_id: object) -> Attempt | None:
        """The attempt that a text or value came from. Of several, one that this role has not yet taken."""
        found = self._best(handed, role, lambda each: _is_free(each, role), response_id)
        unparsed = (each for each in reversed(self._counted) if not each.evidence.is_argument)
        return found or (_first(lambda each: holds(each, handed), unparsed) if role is Role.ARGUMENT else None)

    def by_quote(self, quoted: Wording) -> Attempt | None:
        """The same for an exception, which can also be about an answer that `read` was given."""
        found = self._best(quoted, Role.VERB, lambda each: _is_free(each, Role.VERB) and not each.evidence.raised)
        lately = [*reversed(self._recall.recent), *islice(reversed(self._counted), RECENT)]
        read = [each for each in lately if each.evidence.verdict and self._is_mine(each)]
        return found or _first(lambda each: holds(each, quoted), read)

    def latest(self) -> Attempt | None:
        """The last attempt of this task or thread."""
        owner = current_owner()
        counted = (each for each in islice(reversed(self._counted), RECENT) if each.owner == owner)
        own = filter(
            self._is_mine, filter(None, (self._recall.latest(owner), next(counted, None), self.being_parsed()))
        )
        return max(own, key=lambda each: each.order, default=None)

    def is_spent(self, attempt: Attempt, role: Role) -> bool:
        """It is counted, and this role has taken it, so the same text again is likelier a twin's."""
        is_over = attempt.sent is not None and attempt.counted is not None and attempt not in self._parsing
        return is_over and not _is_free(attempt, role)

    def claim(self, attempt: Attempt | None, role: Role) -> None:
        if attempt is not None and (home := book.memory.homes.get(attempt)):
            home.recall.claim(attempt, role)
            book.memory.index.take(attempt, current_owner())

    def unspoken(self) -> list[Attempt]:
        """The requests of this task or thread that nothing has spoken of, newest first."""
        owner = current_owner()
        return [each for each in self._unspoken(0) if each.owner == owner]

    def handed_over(self) -> list[Attempt]:
        """Those that other tasks or threads made for this call, in the order in which they were asked."""
        others = self._unspoken(self._most) if self._calls else []
        done = [each for each in others if each.standing is not None and may_have_handed_over(each.owner)]
        return sorted(done, key=lambda each: each.order)

    def reported_failure(self, role: Role) -> Attempt | None:
        """The last request of this task or thread, if an exception has just told of it."""
        latest = self.latest()
        is_reported = latest is not None and latest.sent and latest.is_failure and latest.evidence.raised
        return latest if latest and is_reported and _is_free(latest, role) and not self._is_a_siblings(latest) else None

    def resembling(self, handed: Wording) -> Attempt | None:
        """One that was handed over and then rewritten, as by a model that orders its fields anew."""
        shares = {
            each: max(w.shares_words_with(handed) for w in each.wordings)
            for each in self.handed_over()
            if each.wordings
        }
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best is not None and shares[best] >= _MOST_WORDS else None

    def waited_for(self) -> Attempt | None:
        """A request that another thread still has out for this call."""
        out = (each for each in self._recall.free(Role.VERB, 0) if each.is_in_flight and not each.evidence.raised)
        threads = (
            each for each in out if self._calls and self._calls[0] in each.calls and may_have_handed_over(each.owner)
        )
        return min(threads, key=lambda each: each.order, default=None)

    def being_parsed(self) -> Attempt | None:
        """The `answer_arg` of the innermost parser that is running."""
        return self._parsing[0] if self._parsing else None

    def _best(
        self, handed: Wording, role: Role, is_free: Callable[[Attempt], bool], response_id: object = None
    ) -> Attempt | None:
        if argument := _first(lambda each: holds(each, handed, 1), self._parsing):
            return argument
        owner, latest = current_owner(), self.latest()

        def rank(attempt: Attempt) -> tuple[bool, ...]:
            is_same = is_text_of(attempt, handed)
            is_literal = is_same or holds_literally(attempt, handed)
            return is_free(attempt), self._is_mine(attempt), is_literal, attempt.owner == owner, is_same

        def fits(attempt: Attempt) -> bool:
            if attempt.is_void or (attempt.is_in_flight and attempt.owner != owner):
                return False
            if not self._is_mine(attempt):
                return is_free(attempt) and _was_passed_on(attempt, handed, response_id)
            # Off the wire, only its role tells one answer from the next with the same text.
            shortest = 1 if attempt is latest and attempt.sent else SHORTEST_PART
            return (attempt.sent is not None or is_free(attempt)) and holds(attempt, handed, shortest)

        if latest is not None and fits(latest) and all(rank(latest)[:4]):
            # A batch may hold the same value once bare and once in a fence.
            twins = () if is_text_of(latest, handed) else book.memory.index.twins(handed)
            return _first(lambda each: each.step == latest.step and all(rank(each)) and fits(each), twins) or latest
        likely = [*book.memory.index.alike(handed), *reversed(self._recall.recent)]
        best = max(filter(fits, likely), key=rank, default=None)
        if best is not None and all(rank(best)[:3]):
            return best
        others = self._recall.free(role, self._most)
        literal = (each for each in others if holds_literally(each, handed))
        near = [best] if best is not None and self._is_mine(best) else []
        free = next((each for each in chain(literal, near, others) if is_free(each) and fits(each)), None)
        return free or best or _first(fits, book.memory.outside.recall.free(role, 0)[:_MOST_FROM_OUTSIDE])

    def _unspoken(self, most: int) -> list[Attempt]:
        unspoken = dict.fromkeys(self._recall.unspoken(current_owner(), most))
        return [each for each in unspoken if self._is_mine(each) and not self._is_a_siblings(each)]

    def _is_a_siblings(self, attempt: Attempt) -> bool:
        """Made in a call that has ended, and that was not inside this one."""
        asker = attempt.named_by
        return bool(self._calls) and asker is not None and asker.is_closed and self._calls[0] not in attempt.calls

    def _is_mine(self, attempt: Attempt) -> bool:
        if self._calls:
            return self._calls[-1] in attempt.calls
        if attempt.sent is None or book.memory.homes.get(attempt) is not self._scope:
            return False
        # Outside a call, only time says that an answer has been dealt with.
        return is_fresh(attempt) and (not attempt.sent.calls or attempt in book.memory.waiting)


def _was_passed_on(attempt: Attempt, handed: Wording, response_id: object) -> bool:
    """Whether a completion of another call, or of none, is what was handed over."""
    reply = attempt.evidence.reply
    if attempt.sent is None or reply is None or is_stale(attempt):
        return False
    if response_id and reply.id:
        return response_id == reply.id and holds(attempt, handed)
    is_near = attempt.owner == current_owner() or (not attempt.sent.calls and is_fresh(attempt))
    return (is_near or len(handed.letters) >= DISTINCTIVE) and holds(attempt, handed)


def _is_free(attempt: Attempt, role: Role) -> bool:
    home = book.memory.homes.get(attempt)
    return home is not None and home.recall.is_free(attempt, role)


def _first(fits: Callable[[Attempt], bool], attempts: Iterable[Attempt]) -> Attempt | None:
    return next(filter(fits, list(attempts)), None)
