"""Reading exported metrics back, as a scrape would."""

import urllib.request
from collections import Counter

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

import parsewatch as pw
from parsewatch._runtime import runtime


class Metrics:
    def __init__(self, text):
        """`text` is a function that returns the exposition."""
        self.text = text

    def samples(self, name=None, **labels):
        return [
            sample
            for family in text_string_to_metric_families(self.text())
            for sample in family.samples
            if name in (None, sample.name.removeprefix("parsewatch_")) and labels.items() <= sample.labels.items()
        ]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))

    def by(self, name, label, **labels):
        totals = Counter()
        for sample in self.samples(name, **labels):
            totals[sample.labels[label]] += sample.value
        return dict(+totals)

    def outcomes(self, **labels):
        return self.by("answers_total", "outcome", **labels)

    def results(self, **labels):
        return self.by("calls_total", "result", **labels)

    def unreadable(self, **labels):
        return self.by("unreadable_answers_total", "recovered", **labels)

    def problems(self):
        return set(self.by("last_incomplete_timestamp_seconds", "reason"))


def fresh_metrics():
    registry = CollectorRegistry()
    runtime.declared.clear()
    pw.configure(registry=registry)
    runtime.log.flush()
    return Metrics(lambda: generate_latest(registry).decode())


def scraped(port):
    return Metrics(lambda: urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics", timeout=10).read().decode())
