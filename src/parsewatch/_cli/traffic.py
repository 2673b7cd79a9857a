"""The made-up pipeline behind `demo --serve`. Its answers are real; its rules and distances are drawn at random."""

import random
import time

import parsewatch as pw
from parsewatch._cli.recorded import Answer, LineItem, read_items, recorded_answers
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import to_reply
from parsewatch._reading.shapes import Entries

_LIVE_RULES = ("orders/*", "invoices/*", "returns/*", "quotes/*")
_DEAD_RULES = ("/legacy/orders/**", "fax/*")


class Pipeline:
    def __init__(self) -> None:
        self._random = random.Random(0)
        self._all = recorded_answers()
        shape = Entries("items", LineItem)
        readings = [read_reply(to_reply(each["text"], each["finish_reason"]), shape) for each in self._all]
        self._healthy = [
            answer for answer, read in zip(self._all, readings, strict=True) if read.understood and not read.dropped
        ]

    def run_once(self, *, is_incident: bool) -> None:
        items = self._extract(self._random.choice(self._all if is_incident else self._healthy), is_incident)
        self._review(items, is_incident)

    def _extract(self, answer: Answer, is_incident: bool) -> list[LineItem]:
        with pw.watch("line_items", prompt_version="v2" if is_incident else "v1", expect_items=0.5, max_attempts=1):
            time.sleep(self._random.uniform(0.001, 0.02))
            items = read_items(answer)
            pw.kept("in_stock", len(items), sum(self._random.random() < 0.9 for _ in items), expect=(0.7, 1))
        return items

    def _review(self, items: list[LineItem], is_incident: bool) -> None:
        with pw.watch("review", expect_speak=(0.1, 0.5)):
            pw.record("ok")
            pw.spoke(self._random.random() < (0.95 if is_incident else 0.3))
            matched = self._random.choice(_LIVE_RULES)
            pw.rules({rule: rule == matched for rule in _LIVE_RULES + _DEAD_RULES})
            gap = 0.004 if is_incident else 0.02
            pw.distances([0.8 + rank * gap + self._random.uniform(0, gap) for rank in range(10)])
            pw.display({"items": len(items)} if is_incident else f"{len(items)} items")
