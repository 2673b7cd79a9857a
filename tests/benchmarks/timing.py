"""Shared by the benchmarks: timing, and answers of a given size."""

import json
import logging
import subprocess
import timeit

from pydantic import BaseModel

logging.getLogger("parsewatch").setLevel(logging.ERROR)


class Item(BaseModel):
    name: str
    qty: int


class Order(BaseModel):
    items: list[Item]


def order(items, name="bolt"):
    return json.dumps({"items": [{"name": f"{name} {number}", "qty": number} for number in range(items)]})


def fenced(text):
    return f"```json\n{text}\n```"


def best(*functions, rounds=15):
    """Microseconds for each. They take turns, so that a busy moment slows all of them."""
    timers = [timeit.Timer(function) for function in functions]
    counts = [max(1, int(0.02 / min(timer.repeat(2, 1)))) for timer in timers]
    times = [[timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)] for _ in range(rounds)]
    return [min(column) * 1e6 for column in zip(*times, strict=True)]


def in_process(python, source, **options):
    """The number that a fresh interpreter prints."""
    return float(subprocess.run([python, "-c", source], check=True, capture_output=True, text=True, **options).stdout)
