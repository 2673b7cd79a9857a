"""Counts stay exact while a process ends, whatever else its exit runs."""

from unittest import mock

import pytest
from support.metrics import Metrics, scraped
from support.processes import finish, script
from support.stack import server

from parsewatch._metrics import catalogue, store

# An exit handler that is registered before the import would run after ours.
LATE = """
import atexit, multiprocessing.util, os, signal, subprocess, sys, threading, time, prometheus_client
fork = multiprocessing.get_context("fork")
def show():
    print(prometheus_client.generate_latest().decode())
def work(delay=0):
    time.sleep(delay)
    import parsewatch
    parsewatch.read("[1]")
def child(*calls):
    subprocess.run([sys.executable, "-c", "from app import *; " + "; ".join(calls)], check=True)
def leaves_a_thread():
    work(), threading.Thread(target=work, args=[0.3]).start()
def leaves_threads_that_wait():
    import billiard.util, concurrent.futures
    def join_the_others():
        time.sleep(0.3)
        for each in set(threading.enumerate()) - {{threading.main_thread(), threading.current_thread()}}:
            each.daemon or each.join()
        work()
    leaves_a_child.pool = concurrent.futures.ThreadPoolExecutor()
    leaves_a_child.pool.submit(work).result(), threading.Thread(target=join_the_others).start()
def leaves_a_child():
    work(), fork.Process(target=work, args=[0.3]).start()
def in_a_worker(target):
    (worker := fork.Process(target=target)).start(), worker.join()
def sends_last():
    work()
    from parsewatch._runtime import runtime
    [(delivery, _)] = runtime.export.outbox._open.values()
    child("work()")
    multiprocessing.util.Finalize(None, delivery.run, exitpriority=-10)
if __name__ == "__main__":
    {}
"""


@pytest.mark.parametrize(
    ("main", "answers"),
    [
        ("atexit.register(show), atexit.register(work), work(), child('work()')", 3),
        ("work(), child('atexit.register(work)', 'work()'), show()", 3),
    ],
    ids=["its own", "a child's"],
)
def test_an_earlier_exit_handler_is_in_the_registry(main, answers, tmp_path):
    done = finish(script(tmp_path, LATE.format(main)), cwd=tmp_path, TMPDIR=tmp_path)
    assert Metrics(lambda: done.stdout).outcomes() == {"ok": answers}
    assert not list(tmp_path.glob("parsewatch-*"))


@pytest.mark.parametrize(
    "main",
    [
        "atexit.register(work), work()",
        "atexit.register(os._exit, 0), work(), work()",
        "leaves_a_child()",
        "in_a_worker(leaves_a_child)",
        "in_a_worker(leaves_a_thread)",
        "in_a_worker(leaves_threads_that_wait)",
        "in_a_worker(sends_last)",
    ],
)
def test_the_last_send_has_all_that_is_counted_during_the_exit(main, tmp_path):
    finish(script(tmp_path, LATE.format(main)), cwd=tmp_path, PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    assert Metrics((tmp_path / "out.prom").read_text).outcomes() == {"ok": 2}


def test_a_child_that_is_slow_to_die_leaves_no_directory(tmp_path):
    source = """
    import subprocess, sys, time, parsewatch as pw
    class Slow:
        def __del__(self, write=sys.stdout.buffer.raw.write, sleep=time.sleep):
            write(b"ending\\n"), sleep(1)
    pw.read("[1]")
    if sys.argv[1:]:
        slow = Slow()
    else:
        subprocess.Popen([sys.executable, __file__, "child"], stdout=-1).stdout.readline()
    """
    finish(script(tmp_path, source), TMPDIR=tmp_path, PYTHONUNBUFFERED="")
    assert not list(tmp_path.glob("parsewatch-*"))


def test_a_child_that_ends_while_its_parent_is_dying_sends_and_clears_up(tmp_path):
    source = """
    import subprocess, sys, parsewatch as pw
    class Slow:
        def __del__(self):
            self.child.communicate()
    pw.read("[1]")
    if sys.argv[1:]:
        print(flush=True), sys.stdin.read(), pw.read("[1]")
    else:
        slow = Slow()
        slow.child = subprocess.Popen([sys.executable, __file__, "child"], stdin=-1, stdout=-1)
        slow.child.stdout.readline()
    """
    finish(script(tmp_path, source), TMPDIR=tmp_path, PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    assert Metrics((tmp_path / "out.prom").read_text).outcomes() == {"ok": 3}
    assert not list(tmp_path.glob("parsewatch-*"))


@pytest.mark.parametrize("steps", [1, 200])
def test_a_process_that_is_killed_in_a_push_takes_no_count_that_had_arrived(steps, tmp_path):
    source = f"""
    import os, socket, parsewatch as pw
    [pw.read("[1]", step=str(each)) for each in range({steps})], pw.flush()
    def fill_the_buffer_and_die(self, data, send=socket.socket.sendall):
        send(self, data[: data.find(b"\\n", 16_000) + 1 or None]), os._exit(0)
    socket.socket.sendall = fill_the_buffer_and_die
    pw.flush()
    """
    with server("pushgateway", tmp_path, "--persistence.file=") as port:
        finish(script(tmp_path, source), PARSEWATCH_PUSH=f"127.0.0.1:{port}")
        assert scraped(port).outcomes() == {"ok": steps}


def test_a_signal_handler_can_flush_in_the_middle_of_a_count(tmp_path):
    source = """
    import os, parsewatch as pw
    from parsewatch._runtime import runtime
    pw.read("[1]"), os.fork() or os._exit(0)
    with runtime.export.counts().ledger.store.lock:
        assert pw.flush()
    """
    finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom")


@pytest.mark.parametrize("change", ["write_to", "take_back_from", "close"])
def test_counts_that_move_during_a_read_are_in_it_once(change, tmp_path):
    counts, merge = store.Store(), store.MultiProcessCollector.merge
    counts.updater(catalogue.ITEMS, ("step",))(3)
    if change != "write_to":
        counts.write_to(tmp_path)

    def merge_and_move(files):
        merged = merge(files)
        counts.close() if change == "close" else getattr(counts, change)(tmp_path)
        return merged

    with mock.patch.object(store.MultiProcessCollector, "merge", merge_and_move):
        assert [each.value for each in counts.snapshot([tmp_path])[catalogue.ITEMS]] == [3]
