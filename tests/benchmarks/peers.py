"""parsewatch beside its peers, in one run: peers.py AUTOMETRICS_PYTHON [ANSWERS.jsonl]

ANSWERS.jsonl has a `text` on each line, such as a sample of ZeroEval. Without it, those rows are left out.
"""

import json
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import json_repair
from instructor.utils import extract_json_from_codeblock
from langchain_core.utils.json import parse_json_markdown
from prometheus_client import generate_latest
from timing import Item, Order, best, fenced, in_process, order

import parsewatch as pw

PEERS = {
    "instructor": lambda text: json.loads(extract_json_from_codeblock(text)),
    "LangChain": parse_json_markdown,
    "json_repair": json_repair.loads,
}
VALIDATING = {
    "instructor": lambda text: Order.model_validate_json(extract_json_from_codeblock(text)),
    "LangChain": lambda text: Order.model_validate(parse_json_markdown(text)),
    "json_repair": lambda text: Order.model_validate(json_repair.loads(text)),
}
CALL = """
import timeit
{}
items = [1, 2]
@decorate
def extract():
    return items
print(min(timeit.repeat(extract, number=5000, repeat=12)) / 5000 * 1e6)
"""
OURS = "from parsewatch import watch as decorate"
THEIRS = "from autometrics import autometrics as decorate, init\ninit(tracker='{}')"
PROVIDER = """
from opentelemetry import metrics
from opentelemetry.sdk.metrics import MeterProvider, export
metrics.set_meter_provider(MeterProvider([export.InMemoryMetricReader()]))
"""
HUGE = """
import resource, time, parsewatch as pw
from timing import Item, Order
text = '{{"items": [' + '{{"name": "a", "qty": 1}},' * 620_000 + '{{"name": "a", "qty": 1}}]}}'
pw.read("[]", key="items", item=Item)
held, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
assert len({}.items) == 620_001
print((time.perf_counter() - start) * 1e6, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - held)
"""
HUGE_READERS = ('pw.read(text, key="items", item=Item)', "Order.model_validate_json(text)")
IMPORT = "import time\nstart = time.perf_counter()\n{}\nprint((time.perf_counter() - start) * 1e6)"


def row(work, ours, peer, theirs, most):
    verdict = "met" if ours / theirs <= most else "MISSED"
    print(f"| {work} | {ours:,.1f} | {peer} {theirs:,.1f} | {ours / theirs:.2f} | {most:.3g} | {verdict} |", flush=True)


def quietly(function, text):
    with suppress(Exception):
        return function(text)


def interleaved(ours, theirs, rounds):
    return map(min, zip(*[(in_process(*ours), in_process(*theirs)) for _ in range(rounds)], strict=True))


def huge(reader):
    """The least microseconds, and the kilobytes beyond what the text takes."""
    source = HUGE.format(reader)
    runs = [subprocess.check_output([sys.executable, "-c", source], cwd=Path(__file__).parent) for _ in range(3)]
    return min([float(each) for each in run.split()] for run in runs)


def speed(autometrics, corpus):
    print("\n| work | parsewatch, µs | beside, µs | ratio | target | |\n|---|---:|---|---:|---:|---|")
    for name, setup in {"Prometheus": "", "OpenTelemetry": PROVIDER}.items():
        theirs = (autometrics, CALL.format(THEIRS.format(name.lower())))
        ours, theirs = interleaved((sys.executable, CALL.format(setup + OURS)), theirs, 3)
        row(f"a watched call, {name}", ours, "autometrics", theirs, 1)

    def read(text):
        return lambda: pw.read(text, key="items", item=Item)

    large = order(300, "stainless steel hex bolt, size")
    for work, text, most in [("190 B, fenced", fenced(order(5)), 1), ("18 KB, cut off", large[:-30], 0.25)]:
        ours, *times = best(read(text), *(partial(quietly, peer, text) for peer in VALIDATING.values()))
        theirs, peer = min(zip(times, VALIDATING, strict=True))
        row(f"`read`, {work}", ours, peer, theirs, most)
    for work, text in {"clean": large, "fenced": fenced(large)}.items():
        ours, bare = best(read(text), lambda: Order.model_validate_json(large))
        row(f"`read`, 18 KB, {work}", ours, "`model_validate_json`", bare, 1.5)
    if corpus:
        passes = [lambda f=f: [quietly(f, text) for text in corpus] for f in (pw.read, json_repair.loads)]
        ours, theirs = (time / len(corpus) for time in best(*passes, rounds=3))
        row(f"`read`, each of {len(corpus):,} real answers", ours, "json_repair", theirs, 1 / 8)

    for work, *pair in zip(("time", "memory, KB"), *map(huge, HUGE_READERS), strict=True):
        row(f"`read`, 15 MB of valid entries, {work}", pair[0], "`model_validate_json`", pair[1], 2)

    sources = ("import parsewatch", "import prometheus_client\nfrom pydantic import BaseModel")
    ours, theirs = interleaved(*((sys.executable, IMPORT.format(source)) for source in sources), 9)
    row("`import parsewatch`", ours, "prometheus-client and pydantic", theirs, 1.3)

    for number in range(100):
        pw.watch(f"step-{number}")(read(order(5)))()
    pw.rules(dict.fromkeys(range(1000), True), step="step-0")
    row("a scrape of 100 steps and 1,000 rules", *best(generate_latest, rounds=5), "the budget", 150_000, 1)


def accuracy(corpus):
    root = Path(__file__).parents[2]
    reported, recorded = (
        [json.loads(line) for line in (root / path).read_text().splitlines()]
        for path in ("tests/data/reported.jsonl", "src/parsewatch/_cli/data/smollm2.jsonl")
    )
    # Independently of our reader: the cap was hit, and more brackets were opened than closed.
    cut = [
        each["text"]
        for each in recorded
        if each["finish_reason"] == "length" and sum(map(each["text"].count, "{[")) > sum(map(each["text"].count, "}]"))
    ]
    readers = {"parsewatch": lambda text: pw.read(text, Order).unwrap(), **VALIDATING}
    columns = []
    for name, reader in readers.items():
        got = [(case, value.model_dump()["items"]) for case in reported if (value := quietly(reader, case["text"]))]
        right = sum(case.get("items") == items for case, items in got)
        passed = sum(quietly(reader, text) is not None for text in cut)
        values = [quietly(PEERS.get(name, lambda text: pw.read(text).value), text) for text in corpus]
        found = sum(isinstance(value, dict) and "answer" in value for value in values)
        columns.append([right, len(got) - right, passed, f"{found / len(corpus):.1%}" if corpus else "-"])
    titles = [
        f"{len(reported)} reported faults: read right",
        "the same: wrong, with no error",
        f"{len(cut)} cut-off answers: passed as valid",
        "real answers: an object with `answer` found",
    ]
    print(f"\n| given the text alone | {' | '.join(readers)} |\n|---|{'---:|' * len(readers)}")
    for title, *cells in zip(titles, *columns, strict=True):
        print(f"| {title} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    texts = [json.loads(line)["text"] for path in sys.argv[2:] for line in Path(path).read_text().splitlines()]
    speed(sys.argv[1], texts)
    accuracy(texts)
