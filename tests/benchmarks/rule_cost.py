"""What one evaluation of all the rules reads and writes, at 50 instances of 10 steps that are scraped every 15 s."""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np
from support.answers import CUT, EMPTY, GOOD, PROSE, read
from support.backfill import History, ask
from support.metrics import fresh_metrics
from support.promtool import shipped

import parsewatch as pw

INSTANCES, STEPS, HOURS = 50, 10, 26


def exposition():
    """Every step reads lists and declares a longest silence, and one uses the quiet signals."""
    logging.getLogger("parsewatch").setLevel(logging.ERROR)
    metrics = fresh_metrics()
    for step in range(STEPS):
        extract = pw.watch(f"step-{step}", max_silence=3600)(lambda text: read(text).items)
        for text in [GOOD] * 96 + [EMPTY, EMPTY, CUT, PROSE]:
            extract(text)
    with pw.watch("step-0", expect_speak=(0.1, 0.6)):
        pw.spoke(True), pw.spoke(False), pw.distances(range(1, 11)), pw.rules(dict.fromkeys(range(20), True))
    return dict(line.rsplit(" ", 1) for line in metrics.text().splitlines() if line[0] != "#")


def fleet(one, times, first):
    for instance in range(INSTANCES):
        for name, value in one.items():
            target = f'job="app",instance="{instance}"}}'
            values = np.full(len(times), first if name.endswith("start_timestamp_seconds") else float(value))
            is_counter = "_total" in name or "_bucket" in name
            values = values * ((times - first) // 60) if is_counter else times if "last_call" in name else values
            yield (f"{name[:-1]},{target}" if "{" in name else f"{name}{{{target}"), values


if __name__ == "__main__":
    one, now = exposition(), int(time.time()) // 300 * 300
    times, lately = np.arange(now - HOURS * 3600, now + 1, 300), np.arange(now - 3600, now + 1, 15)
    with tempfile.TemporaryDirectory() as scratch:
        history = History(Path(scratch), times)
        # Further back than an hour, no rule reads a series that stays at zero, or every scrape but of the start time.
        lasting = {name: value for name, value in one.items() if float(value) and "duration" not in name}
        history.add(dict(fleet(lasting, times, times[0])))
        history.add(dict(fleet(one, lately, times[0])), lately)
        start = {name: value for name, value in one.items() if "start_timestamp" in name}
        scrapes = np.arange(times[0], now + 1, 15)
        history.add(dict(fleet(start, scrapes, times[0])), scrapes)
        # No run ends or is old at first sight, so two rules write nothing. Over a day of seconds they take minutes.
        groups = shipped()
        history.evaluate(
            [{"rules": [rule for rule in each["rules"] if "_seen" not in rule.get("record", "")]} for each in groups]
        )
        with history.serving() as url:
            print("\n| rules | samples read | series written | seconds |\n|---|---:|---:|---:|")
            for group in groups:
                results = [ask(url, "query", query=rule["expr"], time=now, stats="all") for rule in group["rules"]]
                samples = sum(each["stats"]["samples"]["totalQueryableSamples"] for each in results)
                written = sum(len(each["result"]) for each in results)
                seconds = sum(each["stats"]["timings"]["evalTotalTime"] for each in results)
                print(f"| {group['name']} | {samples:,} | {written:,} | {seconds:.1f} |")
    print(f"\nThe instances export {INSTANCES * len(one):,} series.")
