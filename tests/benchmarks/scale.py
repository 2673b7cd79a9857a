"""Every other verb and command, at a usual size and at ten times that. Growth well past 10 is a fault."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import httpx
import json_repair
from prometheus_client import generate_latest
from timing import Item, best, in_process, order

import parsewatch as pw
from parsewatch._cli.reporting import as_text
from parsewatch._report.page import render
from parsewatch._report.summary import of_exposition

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.answers import chat, chat_chunks

SCRATCH = tempfile.TemporaryDirectory()
SHAPE = {"key": "items", "item": Item}


def calls(kind):
    @pw.watch
    async def coroutine():
        return []

    @pw.watch
    def generator():
        yield from range(3)

    def block():
        with pw.watch("block"):
            pass

    async def awaited(count):
        for _ in range(count):
            await coroutine()

    small = order(5)
    call = {
        "generator": lambda: list(generator()),
        "block": block,
        "read": pw.watch("reads")(lambda: pw.read(small, **SHAPE).items),
        "argument": partial(pw.watch("parses", answer_arg="text", key="items")(lambda text: [1] * 5), small),
        "flood": pw.watch("flood")(lambda: pw.read(small[:-9], **SHAPE).items),
        "swallowed": partial(pw.swallowed, TimeoutError()),
        "spoke": partial(pw.spoke, True),
        "kept": partial(pw.kept, "filter", 3, 2, expect=(0.5, 1)),
        "read_text": partial(pw.read_text, "0.7", float),
    }.get(kind)
    return lambda count: (lambda: [call() for _ in range(count)]) if call else lambda: asyncio.run(awaited(count))


def reading(make):
    return lambda size: partial(pw.read, make(size), **SHAPE)


def streamed(size):
    chunks = chat_chunks(order(size))
    return lambda: list(pw.read_stream(chunks, **SHAPE))


def instrumented(size, stream=False):
    body = (
        "".join(f"data: {json.dumps(each)}\n\n" for each in chat_chunks(order(size)))
        if stream
        else json.dumps(chat(order(size)))
    )
    headers = {"content-type": "text/event-stream" if stream else "application/json"}
    transport = httpx.MockTransport(lambda request: httpx.Response(200, content=iter([body.encode()]), headers=headers))
    asked = {"model": "m", "messages": [{"role": "user", "content": "List the items."}]}
    client = pw.instrument(httpx.Client(transport=transport))
    return pw.watch("http", **SHAPE)(lambda: client.post("http://127.0.0.1/chat/completions", json=asked))


def command(*arguments, prepare):
    def sized(size):
        folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        prepare(folder, size)
        return partial(
            subprocess.run, [sys.executable, "-m", "parsewatch", *arguments], cwd=folder, capture_output=True
        )

    return sized


def write_log(folder, lines):
    (folder / "log").write_text((json.dumps({"text": order(5), "finish_reason": "stop"}) + "\n") * lines)


def write_fixtures(folder, count):
    for number in range(count):
        (folder / f"{number}.json").write_text(json.dumps({"step": "s", "outcome": "ok", "text": order(5)}))


def write_source(folder, functions):
    (folder / "app.py").write_text("def f(t):\n try: return json.loads(t)\n except ValueError: return []\n" * functions)


def summary(steps, view):
    text = "".join(re.sub('step="0"', f'step="{step}"', one_step()) for step in range(steps))
    return lambda: view(of_exposition(text))


@cache
def one_step():
    for answer in (order(5), order(5)[:-9], "Sorry."):
        pw.watch("0")(partial(pw.read, answer, **SHAPE))()
    return "".join(line for line in generate_latest().decode().splitlines(keepends=True) if 'step="0"' in line)


def write_array(folder, records):
    (folder / "log").write_text(json.dumps([{"text": order(5)}] * records, indent=2))


def write_csv(folder, rows):
    (folder / "log").write_text("text\n" + '"{}"\n'.format(order(5).replace('"', '""')) * rows)


WORK = [
    *(
        (f"calls: {kind}", 1000, calls(kind))
        for kind in ("coroutine", "generator", "block", "read", "argument", "flood")
    ),
    *((f"`{verb}`, times", 1000, calls(verb)) for verb in ("swallowed", "spoke", "kept", "read_text")),
    ("`rules`, rules", 100, lambda size: partial(pw.rules, dict.fromkeys(map(str, range(size)), True))),
    ("`distances`, scores", 20, lambda size: partial(pw.distances, [1 + rank / size for rank in range(size)])),
    ("`display`, items of a repr", 20, lambda size: partial(pw.display, order(size))),
    ("`read`, items in a response", 20, reading(lambda size: chat(order(size)))),
    ("`read`, items already parsed", 20, reading(lambda size: json.loads(order(size)))),
    ("`read`, items in prose", 20, reading(lambda size: f"<think>Count.</think>Here [1]: {order(size)} Done.")),
    ("`read`, items with one invalid", 20, reading(lambda size: order(size).replace('"qty": 0', '"qty": null'))),
    ("`read`, items with a trailing comma", 20, reading(lambda size: order(size)[:-2] + ",]}")),
    ("`read`, items repaired", 20, lambda size: partial(pw.read, order(size)[:-2] + ",]}", repair=json_repair.loads)),
    *(
        (f"`read`, runaway `` {unit} ``", 20_000, reading(lambda size, unit=unit: unit * size))
        for unit in ("{", "[1] ", '{"a":,} ', "<think>", "``` ", "</think>", "f([1]) ", "<parameter=a>[]")
    ),
    ("`read_stream`, items", 20, streamed),
    ("`instrument`, items, with httpx's own time", 20, instrumented),
    ("`instrument`, items streamed", 20, partial(instrumented, stream=True)),
    ("`parsewatch read`, lines", 10_000, command("read", "log", "--key", "items", prepare=write_log)),
    ("`parsewatch read`, an array's records", 10_000, command("read", "log", prepare=write_array)),
    ("`parsewatch read`, rows of CSV", 10_000, command("read", "log", "--field", "text", prepare=write_csv)),
    ("the summary as text, steps", 50, partial(summary, view=as_text)),
    ("the summary as a page, steps", 50, partial(summary, view=render)),
    ("`parsewatch replay`, fixtures", 200, command("replay", ".", prepare=write_fixtures)),
    ("`parsewatch scan`, findings", 500, command("scan", ".", "--all", prepare=write_source)),
]
SHARED_CALL = "import timeit, parsewatch as pw; print(min(timeit.repeat(pw.watch(lambda: []), number=5000)) * 200)"

if __name__ == "__main__":
    print("\n| work | size | ms | ms at 10 times | growth |\n|---|---:|---:|---:|---:|")
    for work, size, sized in WORK:
        usual, large = (time / 1000 for time in best(sized(size), sized(size * 10), rounds=2))
        print(f"| {work} | {size:,} | {usual:.3g} | {large:.4g} | {large / usual:.1f} |", flush=True)
    alone = in_process(sys.executable, SHARED_CALL)
    shared = in_process(sys.executable, SHARED_CALL, env={**os.environ, "PROMETHEUS_MULTIPROC_DIR": SCRATCH.name})
    print(f"\nA watched call in multiprocess mode: {shared:.1f} µs, {shared / alone:.1f} times a plain one.")
