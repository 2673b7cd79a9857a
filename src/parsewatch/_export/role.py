"""This process's role in its tree: where its counts go, and whose sum it exports. It is decided here alone.

A count goes up to the nearest process that exports. An export, such as a port or a Pushgateway, is known by a key.
A process that has one tells its descendants, so that those which inherit the same settings do not export it again.
"""

import json
import os
import zlib
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from parsewatch._export import lineage
from parsewatch._export.directories import Place
from parsewatch._forking import cached_property
from parsewatch._interrupts import ignoring

VARIABLE = "PARSEWATCH_EXPORTERS"
PROVIDER = "provider"
"""The key of the application's meter provider."""
EVERYTHING = "everything"
"""The key of `parsewatch run`, which also hears of descendants that export by themselves."""
SCRAPED = "scraped"
"""The key of the application's own /metrics, which is known only once it has been asked."""
REPLACED = "replaced "
"""Before the key of a destination at which each send replaces the last, whoever made it."""

_NOT_INHERITED = {PROVIDER, SCRAPED}


def key_of(*settings: object) -> str:
    return f"{zlib.crc32(ascii(settings).encode()):08x}"


class Announcement(NamedTuple):
    """What a process that exports tells its descendants."""

    identity: str
    keys: frozenset[str]
    place: Place
    sends: dict[str, Any]
    """By key, the settings of each destination that it really sends to."""

    @property
    def own_place(self) -> Place:
        return Place(self.identity, "", self.place.root)

    def goes_on(self, keys: Collection[str]) -> bool:
        """For a descendant with these exports. One that started anew would overwrite what is there."""
        would_replace = any(key.startswith(REPLACED) for key in self.keys.intersection(keys))
        return would_replace or self.place.find() is not None or lineage.is_alive(self.identity)


class Role(NamedTuple):
    reads: Place
    """The sum that it serves and sends: its own and its descendants', or that of the workers that it is one of."""
    writes: list[Place]
    """Where others read its counts."""
    above: dict[str, Announcement]
    """By key, the ancestor that exports it."""
    reporter: Place | None
    """Of the process whose meter provider reports its counts."""
    early_senders: Place
    """Where those of its descendants meet that found its destinations in the environment before it did."""


class Family:
    """What is known of the processes above this one."""

    def __init__(self, inherited: Collection[str], files: Callable[[], dict[str, str]]) -> None:
        """`inherited` are the keys of the destinations that were in the environment from the start.

        `files` gives each textfile's whole path, by its key. One relative name can stand for several.
        """
        self._inherited, self._files = set(inherited), files
        self.me = lineage.this_process()
        self.employer = lineage.employer()
        self.exporters: list[Announcement] = [
            _still_true(each) for each in _announced() if each.identity != self.me.identity
        ]
        self.departed: set[str] = set()
        """Those of them that were found to have left, with destinations that we lack."""
        self._has_announced = False

    @property
    def own_place(self) -> Place:
        return Place.of(self.me)

    @property
    def has_own_shard(self) -> bool:
        """False if the nearest ancestor with parsewatch sends there too, and has not said so in our environment."""
        return self._nearest_with_parsewatch is None or self._nearest_with_parsewatch.shard != self.me.shard

    def role(self, keys: Collection[str], own_keys: Collection[str] = ()) -> Role:
        """`own_keys` are those of the `keys` that the program chose, and which a worker's siblings may not share."""
        living = [each for each in self.exporters if each.goes_on(keys)]
        above = {key: each for each in living for key in each.keys}
        has_provider = PROVIDER in keys
        keys = set(keys) - (_NOT_INHERITED if self.employer else set())
        joined = [each.place for each in living if each.keys & {*keys, EVERYTHING}]
        new_keys = sorted((set(own_keys) if self.employer else keys) - set(above))
        # Siblings that were given one file would each overwrite the other's counts.
        has_one_name = self._inherited.issuperset(new_keys) and any(key.startswith(REPLACED) for key in new_keys)
        host = self.employer or (self._nearest_with_parsewatch if has_one_name else None)
        reads = Place.of(host, self._name_of(new_keys) if new_keys else "") if host else self.own_place
        upwards = [] if new_keys else [*self._ancestors_places, *(each.place for each in living[-1:])]
        places = [*([reads] if host else []), *joined, *upwards]
        reporter = self.own_place if has_provider else None
        if PROVIDER in above and (has_provider or any(each[:2] == above[PROVIDER].own_place[:2] for each in places)):
            reporter = above[PROVIDER].own_place
            places.append(reporter)
        writes = {place[:2]: place for place in reversed(places)}
        early_senders = Place.of(self.me, self._name_of(keys - {*above} - _NOT_INHERITED))
        return Role(reads, list(writes.values()), above, reporter, early_senders)

    def look_for_departures(self, keys: Collection[str]) -> None:
        senders = (each.identity for each in self.exporters if each.sends.keys() - keys)
        self.departed = self.departed.union(each for each in senders if not lineage.is_on_duty(each))

    def has_left_counts(self) -> bool:
        """Whether an ancestor has gone, and left a directory that may hold counts which it never sent."""
        return any(each.place.find() and not lineage.is_alive(each.identity) for each in self.exporters)

    def announce(self, keys: Iterable[str], role: Role, sends: dict[str, Any]) -> None:
        own = Announcement(self.me.identity, frozenset(keys) - {*role.above, SCRAPED}, role.reads, sends)
        if own.keys or self._has_announced:
            self._has_announced = True
            exporters = [*self.exporters, *([own] if own.keys else [])]
            os.environ[VARIABLE] = json.dumps(exporters, default=sorted)

    def _name_of(self, keys: Collection[str]) -> str:
        files = self._files()
        return key_of([(key, files.get(key)) for key in sorted(keys)])

    @cached_property
    def _nearest_with_parsewatch(self) -> lineage.Process | None:
        return next((each for each in lineage.ancestors() if each.has_parsewatch), None)

    @cached_property
    def _ancestors_places(self) -> list[Place]:
        """Any ancestor that has imported parsewatch may be serving its own /metrics."""
        places: list[Place] = []
        exporting = {each.identity for each in self.exporters}
        for ancestor, parent in pairwise([*lineage.ancestors(), None]):
            if ancestor is not None and ancestor.has_parsewatch:
                # A worker that has counted nothing has not yet joined its siblings.
                siblings = [Place.of(parent)] if parent and ancestor.is_worker else []
                places += [Place.of(ancestor), *(Place.opened_by(ancestor) or siblings)]
            if ancestor is None or ancestor.identity in exporting:
                break
        return places


def _still_true(announcement: Announcement) -> Announcement:
    """The provider of a process that has left, with its counts, is nothing to a new one. A fork has a copy of it."""
    if PROVIDER not in announcement.keys or lineage.is_fork() or announcement.own_place.find():
        return announcement
    is_on_duty = lineage.is_on_duty(announcement.identity)
    return announcement if is_on_duty else announcement._replace(keys=announcement.keys - {PROVIDER})


def _announced() -> list[Announcement]:
    """The nearest comes last."""
    with ignoring(ValueError), ignoring(TypeError):
        listed = json.loads(os.environ.get(VARIABLE, "[]"))
        return [Announcement(who, frozenset(keys), Place(*place), sends) for who, keys, place, sends in listed]
    return []
