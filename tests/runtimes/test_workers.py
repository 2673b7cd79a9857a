"""What goes to a worker process, and what a worker must not take with it."""

import os
import sys

import pytest
from support.metrics import Metrics
from support.processes import PARSEWATCH, finish, script

from parsewatch._events import Answer, Loss, Outcome, Stage
from parsewatch._metrics import wills

POOL = """
import multiprocessing, sys, time
import prometheus_client
import parsewatch as pw
from support.answers import CUT, GOOD, chat
from support.wire import ask, post

def work(number):
    ask(GOOD, f"good {number}", response_format={"type": "json_object"})
    ask(chat(CUT, "length"), f"retried {number}")
    ask(GOOD, f"retried {number}")
    ask(chat(CUT, "length"), f"cut {number}")
    post(500, f"down {number}")

if __name__ == "__main__":
    pw.serve(0) if sys.argv[2] == "serve" else None
    for start in (0, 5):
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            list(pool.imap(work, range(start, start + 5)))
            pool.map_async(time.sleep, [60, 60], 1)  # So that neither worker ends by itself.
            time.sleep(0.2)
    print(prometheus_client.generate_latest().decode())
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("export", ["serve", "run"])
def test_what_waits_in_a_killed_worker_is_counted_as_it_stood(method, export, tmp_path):
    launcher = [*PARSEWATCH, "run", "--textfile", tmp_path / "out.prom", "--"] * (export == "run")
    output = finish([*launcher, *script(tmp_path, POOL), method, export]).stdout
    metrics = Metrics((tmp_path / "out.prom").read_text if launcher else lambda: output)
    assert metrics.outcomes() == {"ok": 10, "unverified": 10, "truncated": 20, "provider_error": 10}
    assert (metrics.unreadable(), metrics.total("calls_total")) == ({"true": 10, "false": 20}, 50)
    assert metrics.problems() == set()


def test_a_sigterm_while_the_exit_handlers_count_what_waits_takes_nothing(tmp_path):
    source = """
    import os, signal
    import parsewatch as pw
    from support.wire import post
    pw.configure(sinks=[lambda _: os.kill(os.getpid(), signal.SIGTERM)])
    post(500)
    """
    launcher = [*PARSEWATCH, "run", "--textfile", tmp_path / "out.prom", "--", "sh", "-c", '"$@" || true', "sh"]
    finish([*launcher, *script(tmp_path, source)])
    assert Metrics((tmp_path / "out.prom").read_text).unreadable() == {"false": 1}


def test_a_killed_worker_leaves_its_items_too(tmp_path):
    source = """
    import os, signal
    from support.answers import chat
    from support.wire import ask
    schema = {"type": "object", "properties": {"items": {"type": "array"}}, "required": ["items"]}
    ask(chat('{"items": [1, 2, 3]}'), response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    os.kill(os.getpid(), signal.SIGKILL)
    """
    launcher = [*PARSEWATCH, "run", "--textfile", tmp_path / "out.prom", "--", "sh", "-c", '"$@" || true', "sh"]
    finish([*launcher, *script(tmp_path, source)])
    metrics = Metrics((tmp_path / "out.prom").read_text)
    assert (metrics.results(), metrics.total("items_total")) == ({"clean": 1}, 3)


def test_a_will_is_read_once_and_only_after_its_writer_is_gone(tmp_path):
    events = [Answer("s", Outcome.MISSING_KEY, "m", field_errors={("a", "missing"): 2}), Loss("s", False)]
    will = wills.Will(tmp_path)
    will.put(0, events)
    for key in range(1, 3000):
        will.put(key, [Stage("s", "parser", 1, 0)])
        will.put(key, [])
    assert (list(wills.inherit(tmp_path)), next(tmp_path.iterdir()).stat().st_size < 40_000) == ([], True)
    will.close()
    assert (list(wills.inherit(tmp_path)), os.listdir(tmp_path)) == (events, [])


def test_what_waits_at_exit_is_counted(tmp_path):
    source = "from support.wire import post; post(500)"
    finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    assert Metrics((tmp_path / "out.prom").read_text).unreadable() == {"false": 1}


BY_VALUE = """
import asyncio, json
import joblib, prometheus_client, pydantic
import parsewatch as pw

class Item(pydantic.BaseModel):
    name: str

@pw.watch(answer_arg="text", key="items", item=Item, objective=0.99)
def parse(text):
    return json.loads(text)["items"]

@pw.watch(schema={"type": "object"}, max_silence=60)
def each(text):
    yield pw.read(text).value

@pw.watch(parse=lambda text: len(text))
async def later(text):
    return pw.read(text).value

@pw.watch
async def each_later(text):
    yield text

block = pw.watch("block", key="items")

def work(text):
    async def drain():
        return [value async for value in each_later(text)]
    with block:
        pw.read(text)
    return parse(text), list(each(text)), asyncio.run(later(text)), asyncio.run(drain())

pw.serve(0)
text = '{"items": [{"name": "bolt"}]}'
assert joblib.Parallel(2)(joblib.delayed(work)(text) for _ in range(4)) == [work(text)] * 4
print(prometheus_client.generate_latest().decode())
"""


@pytest.mark.parametrize("module", ["app", "__main__"], ids=["script", "notebook"])
def test_watched_functions_of_a_script_or_notebook_go_to_joblib(module, tmp_path):
    output = finish(script(tmp_path, BY_VALUE) if module == "app" else [sys.executable, "-c", BY_VALUE]).stdout
    metrics = Metrics(lambda: output)
    steps = ["block", *(f"{module}.{name}" for name in ("parse", "each", "later", "each_later"))]
    assert metrics.by("answers_total", "step") == dict.fromkeys(steps, 5)
    assert metrics.total("objective", step=f"{module}.parse") == 0.99


def test_a_default_step_name_has_its_module_in_every_process(tmp_path):
    for name in ("billing", "search"):
        script(tmp_path, "import parsewatch as pw\n@pw.watch\ndef parse(_): pass", f"{name}.py")
    source = """
    import multiprocessing, prometheus_client, parsewatch as pw, billing, search
    @pw.watch
    def parse(_): billing.parse(_), search.parse(_)
    if __name__ == "__main__":
        pw.serve(0)
        parse(0)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.map(parse, [0])
        print(prometheus_client.generate_latest().decode())
    """
    output = finish(script(tmp_path, source)).stdout
    assert Metrics(lambda: output).by("calls_total", "step") == {"app.parse": 2, "billing.parse": 2, "search.parse": 2}
