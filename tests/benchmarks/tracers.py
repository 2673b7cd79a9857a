"""The CPU that parsewatch adds to a model call, beside tracers: tracers.py OPENINFERENCE_PYTHON OPENLLMETRY_PYTHON"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

ROUNDS = 40
CALL = Path(__file__).with_name("sdk_call.py")
WORK = {
    "plain": ("a plain call", 1 / 2),
    "schema": ("a JSON Schema, and pydantic on each entry", 1 / 2),
    "stream": ("a stream of 160 chunks", 1 / 3),
    "long": ("a prompt of 200 KB", 1 / 2),
    "agent": ("an agent's 50th turn", 1 / 2),
}


def added(work, pythons):
    """By watcher, beyond the same call in the same environment without it."""
    run = [sys.executable, "-m", "parsewatch", "run", "--quiet", "--port", "19464", "--"]
    commands = {
        (python, name): [python, CALL, name, work] for each, python in pythons.items() for name in (each, "none")
    }
    commands[sys.executable, "run"][:0] = run
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        offline = {**os.environ, "TRACELOOP_TELEMETRY": "false", "PYTHONHASHSEED": "0"}
        running = {
            key: stack.enter_context(subprocess.Popen(each, env=offline, **pipes)) for key, each in commands.items()
        }
        times = {key: [] for key in running}
        for _ in range(ROUNDS):
            for key, process in running.items():
                process.stdin.write("\n")
                times[key].append(float(process.stdout.readline()))
    # The lower quartile: the least would leave out what the garbage collector costs.
    low = {key: sorted(each)[ROUNDS // 4] for key, each in times.items()}
    return {name: low[python, name] - low[python, "none"] for name, python in pythons.items()}, low[
        sys.executable, "none"
    ]


if __name__ == "__main__":
    tracers = dict(zip(("OpenInference", "OpenLLMetry"), sys.argv[1:3], strict=True))
    print(f"\n| work | the call, µs | by | adds, µs | {' | '.join(tracers)} | ratio | target | |")
    print("|---|---:|---|---:|---:|---:|---:|---:|---|")
    for work in sys.argv[3:] or WORK:
        ways = ["instrument", "run", *["read_stream"] * (work == "stream")]
        costs, bare = added(work, dict.fromkeys(ways, sys.executable) | tracers)
        (name, most), theirs = WORK[work], " | ".join(f"{costs[each]:,.0f}" for each in tracers)
        for way in ways:
            ratio = costs[way] / min(map(costs.get, tracers))
            verdict = f"{ratio:.2f} | {most:.2g} | {'met' if ratio <= most else 'MISSED'}"
            print(f"| {name} | {bare:,.0f} | `{way}` | {costs[way]:,.0f} | {theirs} | {verdict} |")
