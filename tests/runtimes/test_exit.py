"""Counts stay exact while a process leaves its tree, and after it has."""

from unittest import mock

import pytest
from support.metrics import Metrics
from support.processes import finish, script

from parsewatch._metrics import catalogue, store

# An exit handler that is registered before the import runs after ours.
LATE = """
import atexit, multiprocessing, subprocess, sys, prometheus_client
def show():
    print(prometheus_client.generate_latest().decode())
def work():
    import parsewatch
    parsewatch.read("[1]")
def child(*handlers):
    subprocess.run([sys.executable, "-c", "import app; " + "; ".join(handlers)], check=True)
"""


@pytest.mark.parametrize(
    ("main", "answers"),
    [
        ("atexit.register(show), work(), child('app.work()')", 2),
        ("work(), child('app.atexit.register(app.work)', 'app.work()'), show()", 3),
        ("work(), child('app.atexit.register(app.prometheus_client.generate_latest)', 'app.work()'), show()", 2),
    ],
    ids=["scraped", "counting", "a child scraped"],
)
def test_an_exit_handler_that_runs_after_ours(main, answers, tmp_path):
    done = finish(script(tmp_path, f"{LATE}if __name__ == '__main__':\n    {main}"), cwd=tmp_path, TMPDIR=tmp_path)
    assert Metrics(lambda: done.stdout).outcomes() == {"ok": answers}
    assert not list(tmp_path.glob("parsewatch-*"))


def test_a_workers_send_after_its_exit_adds_nothing(tmp_path):
    source = """
    import multiprocessing, threading, time, parsewatch as pw
    from parsewatch._runtime import runtime
    def work():
        pw.read("[1]")
        [(delivery, _)] = runtime.export.outbox._open.values()
        threading.Thread(target=lambda: (time.sleep(0.5), delivery.run())).start()
    (worker := multiprocessing.get_context("fork").Process(target=work)).start(), worker.join()
    """
    finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    assert Metrics((tmp_path / "out.prom").read_text).outcomes() == {"ok": 1}


@pytest.mark.parametrize("change", ["write_to", "take_back_from", "stop_writing_to"])
def test_counts_that_move_during_a_read_are_in_it_once(change, tmp_path):
    counts, merge = store.Store(), store.MultiProcessCollector.merge
    counts.updater(catalogue.ITEMS, ("step",))(3)
    if change != "write_to":
        counts.write_to(tmp_path)

    def merge_and_move(files):
        merged = merge(files)
        getattr(counts, change)(tmp_path)
        return merged

    with mock.patch.object(store.MultiProcessCollector, "merge", merge_and_move):
        assert [each.value for each in counts.snapshot([tmp_path])[catalogue.ITEMS]] == [3]
