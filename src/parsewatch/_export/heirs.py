"""Carrying on an ancestor's export once it has left, so that none of its counts is overwritten or sent again."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import reduce

from parsewatch._export import lineage
from parsewatch._export.counts import NOTES, Counts
from parsewatch._export.destinations import Wanted
from parsewatch._export.directories import Directory, Place
from parsewatch._export.role import Family
from parsewatch._metrics.catalogue import START
from parsewatch._metrics.sums import Snapshot, minus

_SHARE = ".share"


def destinations(own: dict[str, Wanted], family: Family, *, has_export: bool) -> dict[str, Wanted]:
    """Those that we share with an ancestor, as it has set them, and its others too once it has left."""
    wanted = dict(own)
    for ancestor in family.exporters:
        shared = own.keys() & ancestor.keys
        theirs = {key: _with_password(Wanted(*each), own) for key, each in ancestor.sends.items()}
        # The rest of OTLP's settings is in the environment, so that has to be the ancestor's too.
        shares_otlp = any(own[key].is_otlp for key in shared)
        others = {key for key, each in theirs.items() if key not in shared and (shares_otlp or not each.is_otlp)}
        is_heir = shared or (ancestor is family.exporters[-1] and not has_export)
        taken = shared | others if is_heir and ancestor.identity in family.departed else shared
        wanted = {key: each for key, each in wanted.items() if key not in shared}
        wanted |= {key: each for key, each in theirs.items() if key in taken}
    return wanted


def _with_password(wanted: Wanted, own: dict[str, Wanted]) -> Wanted:
    addresses = (each.address for each in own.values() if each.without_password().address == wanted.address)
    return wanted._replace(address=next(addresses, wanted.address))


def note_nothing_lacking(counts: Counts, place: Place, key: str) -> None:
    """Says that the directory, once we are in it, has all that the destination has."""
    counts.leave_note(place, f"{key}.lacking", {})


def lacking(directory: Directory, key: str, read_destination: Callable[[], Snapshot]) -> Snapshot:
    """What the ancestor sent, if it left before the directory was made. An earlier run's counts are replaced."""

    def of_this_run() -> Snapshot:
        held, began_at = read_destination(), lineage.started_at(directory.place.identity)
        return held if any(each.value >= began_at for each in held.get(START, [])) else {}

    found: Snapshot = directory.agree_on(f"{key}.lacking", of_this_run)
    return found


def take_share(counts: Counts, place: Place, sender: str) -> Snapshot:
    """What `sender` is to tell OpenTelemetry: the sum, less what others have told it under names of their own."""
    directory = counts.directory_at(place)
    with directory.turn(NOTES) if directory else nullcontext():
        share, others = counts.snapshot(place, is_for_opentelemetry=True), counts.notes_at(place, _SHARE)
        if directory is None and place[:2] in counts.joined:  # It was made just now.
            return take_share(counts, place, sender)
        earlier = others.pop(sender + _SHARE, None)
        if others:  # It starts from zero, so to the rules it is another run.
            start = earlier[START] if earlier else [each._replace(value=time.time()) for each in share[START]]
            share = {**reduce(minus, others.values(), share), START: start}
        counts.leave_note(place, sender + _SHARE, share)
    return share
