"""The attempts that evidence can still be about, and everywhere that they are filed."""

from _parsewatch_boot import parsers
from parsewatch._calls.attempt import Attempt
from parsewatch._calls.index import Index
from parsewatch._calls.owners import Owner
from parsewatch._calls.recall import Recall, Role
from parsewatch._calls.retries import Retries
from parsewatch._calls.settling import is_parsed_well
from parsewatch._calls.shelf import Shelf
from parsewatch._calls.sightings import Sightings
from parsewatch._calls.state import CallState
from parsewatch._calls.timing import is_stale
from parsewatch._calls.unread import Unread
from parsewatch._calls.wanting import wants_json
from parsewatch._calls.wording import Wording
from parsewatch._reading.reply import Reply


class Scope:
    """One open call's attempts. An attempt's home is the outermost call's, in which it is searched and retried."""

    def __init__(self) -> None:
        self.attempts: dict[Attempt, None] = {}
        self.recall = Recall()
        self.retries = Retries()


class Memory:
    def __init__(self) -> None:
        self.outside = Scope()
        self.index = Index()
        self.sightings = Sightings()
        self.scopes: dict[CallState, Scope] = {}
        self.homes: dict[Attempt, Scope] = {}
        self.waiting = Shelf()
        self._in_doubt: set[Attempt] = set()
        """Those about which a successful parse would be news."""
        self.unread = Unread()
        self._counted = Shelf()

    @property
    def has_completions(self) -> bool:
        return bool(self.index or self.unread)

    @property
    def awaits_a_parse(self) -> bool:
        return bool(self._in_doubt or self.unread.unparsed)

    def scope_of(self, open_calls: list[CallState]) -> Scope:
        """That of the last, which is the outermost."""
        return self._scope(open_calls[-1]) if open_calls else self.outside

    def latest(self, call: CallState | None, owner: Owner) -> Attempt | None:
        """The last attempt of a task or thread that stands in `call`."""
        calls = call.lineage() if call else []
        scope = self.scopes.get(calls[-1]) if calls else None
        return (scope and scope.recall.latest(owner)) or self.outside.recall.latest(owner)

    def keep(self, attempt: Attempt) -> Scope:
        """Returns its home."""
        calls = attempt.open_calls
        for call in calls:
            self._scope(call).attempts[attempt] = None
        if attempt not in self.homes:
            self.homes[attempt] = self.scope_of(calls[-1].lineage() if calls else [])
            self.homes[attempt].recall.add(attempt)
        return self.homes[attempt]

    def shelve(self, attempt: Attempt, *, is_counted: bool) -> None:
        (self.waiting if is_counted else self._counted).remove(attempt)
        (self._counted if is_counted else self.waiting).put(attempt)
        (self._in_doubt.add if _is_in_doubt(attempt, is_counted) else self._in_doubt.discard)(attempt)
        self._expire()

    def revive(self, reply: Reply, **conditions: bool) -> Attempt | None:
        """The completion with this wording, if it was forgotten unread. The `conditions` are `Unread.take`'s."""
        self._expire()
        if not self.unread or (counted := self.unread.take(Wording(reply.written()), **conditions)) is None:
            return None
        self.keep(attempt := Attempt.already(counted, reply))
        self.index.add(attempt, is_new=False)
        self._counted.put(attempt)
        return attempt

    def close(self, call: CallState) -> None:
        """Past its outermost call, an attempt is kept only if something may yet be about it."""
        scope = self.scopes.pop(call, None)
        for attempt in list(scope.attempts) if scope else ():
            if self.homes.get(attempt) is not scope:
                continue
            is_unread, is_live = attempt.is_unread, attempt in self.waiting or bool(attempt.open_calls)
            if not (is_live or is_unread or attempt in self.sightings):
                self.forget(attempt)
                continue
            del self.homes[attempt]
            recall = self.keep(attempt).recall
            for role in () if is_live or is_unread else Role:
                recall.claim(attempt, role)
            if attempt.sent is not None and not is_live:
                attempt.sent.question.forget_messages()
                self._counted.put(attempt)

    def forget(self, attempt: Attempt) -> None:
        self.waiting.remove(attempt)
        self._counted.remove(attempt)
        self._in_doubt.discard(attempt)
        self.index.forget(attempt)
        self.sightings.forget(attempt)
        if (home := self.homes.pop(attempt, None)) is not None:
            home.recall.forget(attempt)
            home.retries.forget(attempt)
        for call in attempt.calls:
            if call in self.scopes:
                self.scopes[call].attempts.pop(attempt, None)

    def clear(self) -> None:
        """A request that is still out comes back when it ends."""
        for attempt in list(self.homes):
            self.forget(attempt)
        self.unread = Unread()

    def _expire(self) -> None:
        while self._counted and (is_stale(oldest := self._counted.oldest) or self._counted.is_overfull):
            if oldest.is_unread and not oldest.given_to and oldest.counted and oldest.wordings:
                is_unparsed = bool(parsers.listeners) and oldest.evidence.parsed is None and wants_json(oldest)
                self.unread.add(oldest.wordings[0], oldest.counted, oldest.spoken_at, is_unparsed=is_unparsed)
            self.forget(oldest)

    def _scope(self, call: CallState) -> Scope:
        if call not in self.scopes:
            self.scopes[call] = Scope()
        return self.scopes[call]


def _is_in_doubt(attempt: Attempt, is_counted: bool) -> bool:
    evidence = attempt.evidence
    if attempt.sent is None:
        return False
    if not is_counted:
        return bool(evidence.reply or evidence.parsed) and not is_parsed_well(evidence)
    # Unless its parse is heard, it would be taken for the source of a later one.
    is_untouched = evidence.parsed is None and evidence.verdict is None
    return is_untouched and any("{" in part or "[" in part for part in attempt.sent.parts)
