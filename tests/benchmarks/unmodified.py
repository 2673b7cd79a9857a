"""What `parsewatch run` adds to a program: unmodified.py [REQUESTS]"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import best, in_process, order

from _parsewatch_boot.seams import STARTUP_DIRECTORY

SCRATCH = tempfile.TemporaryDirectory()
PLAIN = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
WATCHED = {
    **PLAIN,
    "PYTHONPATH": os.pathsep.join([STARTUP_DIRECTORY, PLAIN["PYTHONPATH"]]),
    "PROMETHEUS_MULTIPROC_DIR": SCRATCH.name,
}
ASKING = """
import json, logging, resource, sys, timeit, httpx
import parsewatch as pw
from support.answers import CUT, GOOD, chat
logging.getLogger("parsewatch").setLevel(logging.ERROR)

def ask(number, text):
    transport.handler = lambda _: httpx.Response(200, json=chat(text))
    body = {"model": "m", "messages": [{"role": "user", "content": f"row {number} as JSON"}]}
    return client.post("http://127.0.0.1/chat/completions", json=body).json()["choices"][0]["message"]["content"]

client = httpx.Client(transport=(transport := httpx.MockTransport(None)))
"""
LOADS = """
json.loads(ask(0, GOOD)), pw.flush()
for number in range({open}):
    ask(number, json.dumps({{"note": f"answer {{number}} " * 80}}))
tapped, times = json.JSONDecoder.raw_decode, []
for json.JSONDecoder.raw_decode in [tapped.__wrapped__, tapped] * 15:
    times.append(timeit.timeit(lambda: json.loads({text!r}), number=1000) * 1000)
print(min(times[::2]), min(times[1::2]))
"""
MEMORY = """
for number in range({requests}):
    try:
        json.loads(ask(number, (CUT if number % 10 == 0 else GOOD).replace("bolt", f"bolt {{number}}")))
    except ValueError:
        pass
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def measured(source, env):
    return in_process(sys.executable, source, env=env)


def row(work, plain, watched):
    print(f"| {work} | {plain:.1f} | {watched:.1f} | {watched / plain:.2f} |", flush=True)


if __name__ == "__main__":
    print("\n| work | plain | under `run` | ratio |\n|---|---:|---:|---:|")
    starts = best(*(lambda env=env: measured("print(0)", env) for env in (PLAIN, WATCHED)), rounds=30)
    row("starting Python, ms", *(each / 1000 for each in starts))
    for name, count in {"no answer": 0, "one answer": 1, "1,000 answers": 1000}.items():
        source = ASKING + LOADS.format(open=count, text=order(6))
        printed = subprocess.check_output([sys.executable, "-c", source], env=WATCHED)
        row(f"`json.loads` of 190 B with {name} open, µs", *map(float, printed.split()))
    most = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    plain = measured(ASKING + MEMORY.format(requests=10_000), PLAIN)
    for requests in (most // 10, most):
        row(
            f"peak memory after {requests:,} requests, MB",
            plain,
            measured(ASKING + MEMORY.format(requests=requests), WATCHED),
        )
