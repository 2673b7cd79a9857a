"""The calls that timelines are made of."""

import parsewatch as pw
from support.answers import CUT, GOOD, read


def answer(*texts, step="extract", **options):
    with pw.watch(step, **options):
        for text in texts:
            read(text)


def batch(failures, of, at, **options):
    """What a process does each minute: all of its work in one of them."""
    return lambda minute: minute == at and [answer(CUT if n < failures else GOOD, **options) for n in range(of)]
