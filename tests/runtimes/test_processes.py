"""Counts are exact across threads, tasks and processes; where they cannot be, that is reported."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from support.answers import CUT, GOOD, read
from support.metrics import Metrics, fresh_metrics, scraped
from support.processes import (
    PARSEWATCH,
    container,
    detached,
    environment,
    finish,
    free_port,
    running,
    script,
    wait_until,
)
from support.stack import server

import parsewatch as pw

WORK = """
import multiprocessing, os, signal, sys, threading, time, urllib.request
import prometheus_client
import parsewatch as pw

@pw.watch("work")
def work(number):
    return pw.read("[1]" if number % 4 else "[1").items

def show(port):
    print(urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode())

def wsgi(environ, start_response):
    if environ["PATH_INFO"] == "/metrics":
        return prometheus_client.make_wsgi_app()(environ, start_response)
    work(int(environ["PATH_INFO"][1:]))
    start_response("200 OK", [])
    return [str(os.getpid()).encode()]

async def asgi(scope, receive, send):
    work(int(scope["path"][1:]))
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": str(os.getpid()).encode()})
"""


def exact(calls):
    return {"ok": calls * 3 // 4, "unbalanced_json": calls // 4}


def test_sixteen_threads_and_ten_thousand_tasks(metrics):
    work = pw.watch("step")(lambda number: read(GOOD if number % 4 else CUT))

    @pw.watch("step")
    async def task(number):
        await asyncio.sleep(0)
        read(GOOD if number % 4 else CUT)

    async def main():
        await asyncio.gather(*map(task, range(10_000)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with pw.watch("outer", retrying=True) as outer, ThreadPoolExecutor(16) as pool:
            list(pool.map(outer.bind(work), range(16_000)))
    finally:
        sys.setswitchinterval(interval)
    asyncio.run(main())
    assert metrics.outcomes() == exact(26_000)
    assert metrics.total("unreadable_answers_total") == 6_500


def test_threads_that_meet_a_step_at_once_keep_its_objective():
    def enter(barrier):
        barrier.wait()
        with pw.watch("step", objective=0.7):
            pass

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for _ in range(20):
            metrics = fresh_metrics()
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(enter, [threading.Barrier(8)] * 8))
            assert (metrics.total("objective"), metrics.total("calls_total")) == (0.7, 8)
    finally:
        sys.setswitchinterval(interval)


def test_a_subprocess_is_counted_unless_it_has_a_destination_of_its_own(tmp_path):
    main = f"""
import subprocess
if sys.argv[1:]:
    list(map(work, range(4)))
else:
    port = pw.serve(0)
    for extra in ({{}}, {{"PARSEWATCH_TEXTFILE": {str(tmp_path / "own.prom")!r}}}):
        subprocess.run([sys.executable, __file__, "child"], env=os.environ | extra)
    show(port)
"""
    output = finish(script(tmp_path, WORK + main)).stdout
    assert Metrics(lambda: output).outcomes() == Metrics((tmp_path / "own.prom").read_text).outcomes() == exact(4)


def test_a_child_that_outlives_its_parent_sends_the_sum_of_both(tmp_path):
    main = """
parent, (counted, tell) = os.getpid(), os.pipe()
work(0)
if os.fork() == 0:
    work(1)
    os.write(tell, b"!")
    while os.getppid() == parent:
        time.sleep(0.01)
    work(2), work(3)
else:
    os.read(counted, 1)
"""
    (temporary := tmp_path / "tmp").mkdir()
    finish(script(tmp_path, WORK + main), PARSEWATCH_TEXTFILE=tmp_path / "out.prom", TMPDIR=temporary)
    assert (Metrics((tmp_path / "out.prom").read_text).outcomes(), list(temporary.iterdir())) == (exact(4), [])


def under_run(tmp_path, command, **variables):
    done = finish([*PARSEWATCH, "run", "--textfile", tmp_path / "out.prom", "--", *command], status=None, **variables)
    return done, Metrics((tmp_path / "out.prom").read_text)


def test_sigkill_loses_nothing(tmp_path):
    main = "list(map(work, range(200)))\nos.kill(os.getpid(), signal.SIGKILL)"
    done, metrics = under_run(tmp_path, script(tmp_path, WORK + main))
    assert (done.returncode, metrics.outcomes()) == (-9, exact(200))


@pytest.mark.parametrize("export", ["run", "serve", "provider"])
def test_no_child_hangs_when_forked_beside_a_busy_thread(export, tmp_path):
    shared = export == "run"
    main = f"""
if {export == "provider"}:
    from opentelemetry.sdk.metrics import MeterProvider, export
    pw.configure(meter_provider=MeterProvider([export.InMemoryMetricReader()]))
port = None if {shared} else pw.serve(0)
sys.setswitchinterval(1e-5)
def spin():
    while True:
        with pw.watch("busy", retrying=True):
            pw.record("timeout")
threading.Thread(target=spin, daemon=True).start()
for number in range(40):
    if (pid := os.fork()) == 0:
        signal.alarm(20)
        with pw.watch("busy"):
            pw.record("ok")
        work(number)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0
port and show(port)
"""
    command = script(tmp_path, WORK + main)
    done, metrics = under_run(tmp_path, command) if shared else (finish(command), Metrics(lambda: done.stdout))
    assert (done.returncode, metrics.outcomes(step="work")) == (0, exact(40))


def request_all(port, count):
    def get(number):
        return wait_until(lambda: urllib.request.urlopen(f"http://127.0.0.1:{port}/{number}", timeout=30).read())

    with ThreadPoolExecutor(4) as pool:
        return set(pool.map(get, range(count)))


def gunicorn(port, *options):
    return [sys.executable, "-m", "gunicorn", "app:wsgi", "--bind", f"127.0.0.1:{port}", *options]


@pytest.mark.parametrize("kind", ["gunicorn", "uvicorn"])
def test_web_workers_under_run(kind, tmp_path):
    script(tmp_path, WORK)
    web, port = free_port(), free_port()
    command = {
        "gunicorn": gunicorn(web, "--workers", "4", "--max-requests", "10"),
        "uvicorn": [
            sys.executable,
            "-m",
            "uvicorn",
            "app:asgi",
            "--host",
            "127.0.0.1",
            "--port",
            web,
            "--workers",
            "3",
            "--lifespan",
            "off",
        ],
    }[kind]
    with running([*PARSEWATCH, "run", "--port", port, "--", *command], cwd=tmp_path, TMPDIR=tmp_path, HOME=tmp_path):
        workers = request_all(web, 200)
        assert (scraped(port).outcomes(), scraped(port).problems()) == (exact(200), set())
        assert len(list(tmp_path.glob("parsewatch-*-/counter_*.db"))) <= 12
    assert len(workers) >= 20 or kind == "uvicorn"
    assert not list(tmp_path.glob("parsewatch-*"))


def test_the_default_registry_serves_the_sum_where_the_application_has_a_directory(tmp_path):
    script(tmp_path, WORK)
    with running(
        gunicorn(web := free_port(), "--workers", "3"), cwd=tmp_path, PROMETHEUS_MULTIPROC_DIR=tmp_path, HOME=tmp_path
    ):
        request_all(web, 100)
        assert scraped(web).outcomes() == exact(100)


def test_a_single_worker_that_is_recycled_goes_on_from_its_predecessor(tmp_path):
    script(tmp_path, WORK)
    with running(gunicorn(web := free_port(), "--max-requests", "5"), cwd=tmp_path, TMPDIR=tmp_path, HOME=tmp_path):
        assert len(request_all(web, 12)) == 3
        assert (scraped(web).outcomes(), scraped(web).problems()) == (exact(12), set())
    assert not list(tmp_path.glob("parsewatch-*"))


def test_workers_with_ports_of_their_own_serve_their_own_counts(tmp_path):
    main = """
def serve_and_show(calls, barrier):
    port = pw.serve(0)
    list(map(work, range(calls)))
    barrier.wait()
    open(f"{calls}.prom", "wb").write(urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read())
    barrier.wait()

barrier = multiprocessing.Barrier(2)
workers = [multiprocessing.get_context("fork").Process(target=serve_and_show, args=(n, barrier)) for n in (4, 8)]
port = pw.serve(0)
[each.start() for each in workers], [each.join() for each in workers]
show(port)
"""
    output = finish(script(tmp_path, WORK + main), cwd=tmp_path).stdout
    assert [Metrics((tmp_path / f"{calls}.prom").read_text).outcomes() for calls in (4, 8)] == [exact(4), exact(8)]
    assert Metrics(lambda: output).outcomes() == {}


def test_two_servers_from_one_shell_share_nothing_and_a_restart_starts_from_zero(tmp_path):
    script(tmp_path, WORK)
    first, second = free_port(), free_port()
    options = {"cwd": tmp_path, "TMPDIR": tmp_path, "HOME": tmp_path}
    with running(gunicorn(first, "--workers", "2", "--preload"), **options):
        request_all(first, 8)
        for _ in range(2):
            with running(gunicorn(second, "--workers", "2"), **options) as killed:
                request_all(second, 4)
                assert (scraped(first).outcomes(), scraped(second).outcomes()) == (exact(8), exact(4))
                os.killpg(killed.pid, signal.SIGKILL)
    assert not list(tmp_path.glob("parsewatch-*"))


@pytest.mark.parametrize("flaw", ["open to all", "another user's", "a link"])
def test_a_directory_that_is_not_ours_alone_is_never_used(flaw, tmp_path):
    if flaw == "another user's" and os.geteuid():
        pytest.skip("only root can give a directory away")
    main = f"""
from parsewatch._runtime import runtime
trap = runtime.export.family.own_place.paths()[0]
os.mkdir("elsewhere", 0o700)
os.symlink(os.path.abspath("elsewhere"), trap) if {flaw == "a link"} else trap.mkdir(0o700)
os.chmod(trap, 0o777) if {flaw == "open to all"} else os.chown(trap, 12345, -1) if {flaw != "a link"} else None
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(work, range(8))
assert not os.listdir(trap)
print(prometheus_client.generate_latest().decode())
"""
    output = finish(script(tmp_path, WORK + main), cwd=tmp_path, TMPDIR=tmp_path).stdout
    assert Metrics(lambda: output).outcomes() == exact(8)


@pytest.mark.parametrize(("has_pool", "problems"), [(True, {"storage"}), (False, set())])
def test_with_no_writable_directory_only_missed_workers_are_reported(has_pool, problems, tmp_path):
    main = f"""
from parsewatch._export import directories
directories._USUAL_ROOTS = ["/nowhere"]
list(map(work, range(4)))
if {has_pool}:
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(work, [1]) == [[1]]
print(prometheus_client.generate_latest().decode())
"""
    output = finish(script(tmp_path, WORK + main), TMPDIR="/nowhere").stdout
    assert (Metrics(lambda: output).outcomes(), Metrics(lambda: output).problems()) == (exact(4), problems)


def test_the_applications_own_collector_serves_our_series_once(tmp_path):
    main = """
from prometheus_client.multiprocess import MultiProcessCollector
list(map(work, range(8)))
MultiProcessCollector(prometheus_client.REGISTRY)
print(prometheus_client.generate_latest().decode())
"""
    output = finish(script(tmp_path, WORK + main), PROMETHEUS_MULTIPROC_DIR=tmp_path).stdout
    assert Metrics(lambda: output).outcomes() == exact(8)


def test_run_counts_an_application_that_moves_its_directory(tmp_path):
    head = f"import os\nos.environ['PROMETHEUS_MULTIPROC_DIR'] = {str(tmp_path)!r}\n"
    _, metrics = under_run(tmp_path, script(tmp_path, head + WORK + "list(map(work, range(8)))"))
    assert metrics.outcomes() == exact(8)


def test_a_missing_directory_is_reported_and_breaks_nothing(tmp_path):
    main = "list(map(work, range(8)))\nprint(prometheus_client.generate_latest().decode())"
    done = finish(detached(script(tmp_path, WORK + main)), PROMETHEUS_MULTIPROC_DIR=tmp_path / "gone")
    metrics = Metrics(lambda: done.stdout)
    assert (metrics.outcomes(), metrics.problems()) == (exact(8), {"storage"})


FILL = """
list(map(work, range(8)))
{fill}
pw.configure(capture=os.environ["TMPDIR"] + "/fixtures")
pw.rules(dict.fromkeys(range(1000), True))
assert [work(1), work(4)] == [[1], []]
"""


def test_files_that_cannot_grow_are_reported_and_break_nothing(tmp_path):
    fill = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    done, metrics = under_run(tmp_path, script(tmp_path, WORK + FILL.format(fill=fill)), TMPDIR=tmp_path)
    assert (done.returncode, metrics.total("answers_total"), metrics.problems()) == (
        0,
        10,
        {"storage", "internal_error"},
    )


def test_a_really_full_disk_does_not_kill_the_process(tmp_path):
    unshare = [shutil.which("unshare") or "false", "--map-root-user", "--mount"]
    (small := tmp_path / "small").mkdir()
    mount = f"mount -t tmpfs -o size=1m none {small}"
    if finish([*unshare, "sh", "-c", mount], status=None).returncode:
        pytest.skip("needs a mount namespace; the test above covers the same path with a file size limit")
    fill = "os.system('cat /dev/zero > $TMPDIR/filler')"
    command = [
        *PARSEWATCH,
        "run",
        "--textfile",
        tmp_path / "out.prom",
        "--",
        *script(tmp_path, WORK + FILL.format(fill=fill)),
    ]
    finish([*unshare, "sh", "-c", f'{mount} && exec "$@"', "sh", *command], TMPDIR=small)
    assert "storage" in Metrics((tmp_path / "out.prom").read_text).problems()


def test_serve_binds_loopback_and_raises_for_a_taken_port(tmp_path):
    main = """
from parsewatch._runtime import runtime
port = pw.serve(0)
time.sleep(0.2)
print(runtime.export.servers[0]._socket.getsockname()[0], pw.serve(port) == port)
import socket
taken = socket.create_server(("127.0.0.1", 0))
pw.serve(taken.getsockname()[1])
"""
    done = finish(script(tmp_path, WORK + main), status=1)
    assert (done.stdout, "Address already in use" in done.stderr) == ("127.0.0.1 True\n", True)


def pushed(tmp_path, source, launcher=()):
    with server("pushgateway", tmp_path, "--persistence.file=") as port:
        done = finish([*launcher, *script(tmp_path, source)], PARSEWATCH_PUSH=f"127.0.0.1:{port}", TMPDIR=tmp_path)
        return scraped(port).by("answers_total", "job"), done.stdout


IN_A_POOL = """
def flushed(number):
    return work(number), pw.flush(30)
if __name__ == "__main__":
    {}
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        print(all(flushed for _, flushed in pool.map(flushed, range(4))), flush=True)
    os._exit(0)
"""


@pytest.mark.parametrize("by_run", [False, True], ids=["configure", "run"])
def test_a_job_that_only_the_parent_names_is_pushed_once_and_a_workers_flush_waits_for_it(by_run, tmp_path):
    launcher = [*PARSEWATCH, "run", "--job", "nightly", "--"] * by_run
    source = WORK + IN_A_POOL.format("" if by_run else "pw.configure(job='nightly')")
    assert pushed(tmp_path, source, launcher) == ({"nightly": 4}, "True\n")


def test_a_daemon_goes_on_with_its_parents_counts(tmp_path):
    main = "work(1)\nif os.fork():\n    os._exit(0)\ntime.sleep(0.5)\nwork(2)"
    assert pushed(tmp_path, WORK + main)[0] == {"parsewatch": 2}


def test_successive_pools_of_a_parent_without_parsewatch_add_up(tmp_path):
    source = """
    import concurrent.futures
    def work(_):
        import parsewatch
        parsewatch.read("[1]")
    for _ in range(2):
        with concurrent.futures.ProcessPoolExecutor(2) as pool:
            list(pool.map(work, range(5)))
    """
    finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom", TMPDIR=tmp_path)
    assert Metrics((tmp_path / "out.prom").read_text).outcomes() == {"ok": 10}


def test_a_pool_inside_a_web_worker_is_counted(tmp_path):
    script(tmp_path, WORK.replace('work(int(environ["PATH_INFO"][1:]))', "in_a_pool()") + IN_A_WORKER)
    with running(gunicorn(web := free_port(), "--workers", "2"), cwd=tmp_path, TMPDIR=tmp_path, HOME=tmp_path):
        request_all(web, 3)
        assert scraped(web).outcomes() == exact(12)


IN_A_WORKER = """
def in_a_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.map(work, range(4))
        pool.close(), pool.join()
"""


@pytest.mark.parametrize(("is_parent_scraped", "shares"), [(False, [0, 8]), (True, [4, 4])])
def test_a_subprocess_takes_with_it_the_counts_that_its_parent_has_not_exported(is_parent_scraped, shares, tmp_path):
    main = f"""
import subprocess
if sys.argv[1:]:
    list(map(work, range(4)))
    print(flush=True), input()
    prometheus_client.generate_latest()
    list(map(work, range(4)))
else:
    with subprocess.Popen([sys.executable, __file__, "child"], stdin=-1, stdout=-1) as child:
        child.stdout.readline()
        {is_parent_scraped} and prometheus_client.generate_latest()
        child.communicate(b"\\n")
open(f"{{len(sys.argv)}}.prom", "wb").write(prometheus_client.generate_latest())
"""
    finish(script(tmp_path, WORK + main), cwd=tmp_path)
    served = [Metrics((tmp_path / f"{each}.prom").read_text).outcomes() for each in (1, 2)]
    assert served == [exact(share) if share else {} for share in shares]


@pytest.mark.parametrize("outlives", [False, True], ids=["children end first", "a child outlives it"])
def test_a_textfile_that_is_set_late_holds_the_parent_and_its_subprocesses(outlives, tmp_path):
    main = f"""
import subprocess
list(map(work, range(4)))
if not sys.argv[1:]:
    subprocess.run([sys.executable, __file__, "before"])
    os.environ["PARSEWATCH_TEXTFILE"] = "out.prom"
    subprocess.run([sys.executable, __file__, "first"])
    last = subprocess.Popen([sys.executable, __file__, "last"], stdin=-1, stdout=-1)
    last.stdout.readline() if {outlives} else last.communicate()
elif sys.argv[1] == "last":
    parent = os.getppid()
    print(flush=True)
    while {outlives} and os.getppid() == parent:
        time.sleep(0.01)
"""
    (temporary := tmp_path / "tmp").mkdir()
    finish(script(tmp_path, WORK + main), cwd=tmp_path, TMPDIR=temporary)
    assert (Metrics((tmp_path / "out.prom").read_text).outcomes(), list(temporary.iterdir())) == (exact(16), [])


def test_the_same_command_again_starts_its_textfile_from_zero_under_a_parent_with_parsewatch(tmp_path):
    for _ in range(2):
        finish(script(tmp_path, WORK + "list(map(work, range(4)))"), PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    assert Metrics((tmp_path / "out.prom").read_text).outcomes() == exact(4)


def test_jobs_that_write_files_of_one_name_in_different_directories_share_nothing(tmp_path):
    for directory in (tmp_path / "a", tmp_path / "b"):
        directory.mkdir()
        finish(script(directory, WORK + "list(map(work, range(4)))"), cwd=directory, PARSEWATCH_TEXTFILE="job.prom")
        assert Metrics((directory / "job.prom").read_text).outcomes() == exact(4)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_that_is_killed_by_a_parent_without_parsewatch_is_pushed_whole(method, tmp_path):
    source = f"""
    import multiprocessing
    def work(_):
        import parsewatch
        parsewatch.read("[1]")
    if __name__ == "__main__":
        for _ in range(2):
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                pool.map(work, range(100))
    """
    assert pushed(tmp_path, source)[0] == {"parsewatch": 200}
    assert not list(tmp_path.glob("parsewatch-*"))


IN_A_CONTAINER = """
import multiprocessing, os, re, signal, threading, time
def work(_=None):
    import parsewatch
    parsewatch.read("[1]")
def in_a_thread(_):
    (thread := threading.Thread(target=work)).start(), thread.join()
def stuck():
    re.match("(a*)*b", "a" * 100)
def graceful():
    old = signal.signal(signal.SIGTERM, lambda *_: (time.sleep(2), print(old.name, flush=True), exit()))
    assert signal.set_wakeup_fd(-1) == -1
    time.sleep(30)
def with_handler(handler, then=lambda old: None):
    work()
    old = signal.signal(signal.SIGTERM, handler)
    for _ in range(49):
        work()
    then(old)
def restores():
    signal.signal(signal.SIGALRM, lambda *_: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    with_handler(print, lambda old: signal.raise_signal(signal.SIGALRM))
    return os._exit  # It can still be pickled.
def raises_again():
    def handler(number, _):
        signal.signal(number, signal.SIG_DFL), os.kill(os.getpid(), number), print("alive", flush=True)
    with_handler(handler)
def exits_at_once():
    with_handler(lambda *_: os._exit(0))
def ends_a_child():
    if not (child := os.fork()):
        time.sleep(30)
    time.sleep(0.2), os.kill(child, signal.SIGTERM), time.sleep(2)
    return os.waitpid(child, 0)[1]
if __name__ == "__main__":
    with multiprocessing.get_context("{}").Pool({}) as pool:
        {}
"""


@pytest.mark.parametrize(
    ("method", "workers", "main", "output"),
    [
        ("spawn", 2, "pool.map(work, range(50))", ""),
        ("fork", 1, "pool.map(in_a_thread, range(50)), pool.apply_async(time.sleep, [30]), time.sleep(0.3)", ""),
        ("fork", 1, "pool.map(work, range(50)), pool.apply_async(stuck), time.sleep(0.3)", ""),
        ("fork", 1, "pool.map(work, range(50)), pool.apply_async(graceful), time.sleep(0.3)", "SIG_DFL\n"),
        ("fork", 1, "pool.map(work, range(50)), print(pool.apply(ends_a_child))", "15\n"),
        ("fork", 1, "pool.apply(restores), pool.apply_async(time.sleep, [30]), time.sleep(0.1)", ""),
        ("fork", 1, "pool.apply(raises_again), pool.apply_async(time.sleep, [30]), time.sleep(0.1)", ""),
        ("fork", 1, "pool.apply(exits_at_once), pool.apply_async(time.sleep, [30]), time.sleep(0.1)", ""),
    ],
    ids=["plain", "in a thread", "stuck in C", "a handler", "a child", "restores", "raises again", "exits at once"],
)
def test_a_pool_whose_parent_has_no_parsewatch_and_ends_the_container_is_pushed_whole(
    method, workers, main, output, tmp_path
):
    source = IN_A_CONTAINER.format(method, workers, main)
    assert pushed(tmp_path, source, container()) == ({"parsewatch": 50}, output)


def test_a_stuck_worker_dies_of_a_signal_that_ends_its_parent_too(tmp_path):
    main = "pid = pool.apply(os.getpid); pool.apply(work), pool.apply_async(stuck), time.sleep(0.3), input(f'{pid}\\n')"
    command = script(tmp_path, IN_A_CONTAINER.format("fork", 1, main))
    variables = environment(PARSEWATCH_TEXTFILE=tmp_path / "out.prom", TMPDIR=tmp_path)
    with subprocess.Popen(command, env=variables, stdin=-1, stdout=-1, start_new_session=True) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        try:
            os.killpg(parent.pid, signal.SIGTERM)
            wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 20)
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.kill()


def test_the_process_that_pushes_for_a_pool_shows_no_password_in_its_command_line(tmp_path):
    source = """
    import multiprocessing, os
    def work(url):
        import parsewatch, psutil
        parsewatch.configure(push=url)
        parsewatch.read("[1]")
        found = [each.info for each in psutil.process_iter(["cmdline", "environ"], {})]
        return [each["cmdline"] for each in found if each["environ"].get("TMPDIR") == os.environ["TMPDIR"]]
    if __name__ == "__main__":
        url = "http://user:hunter2@" + os.environ.pop("PARSEWATCH_PUSH")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(work, [url]))
    """
    counts, commands = pushed(tmp_path, source)
    assert (counts, "is_alive" in commands, "hunter2" in commands) == ({"parsewatch": 1}, True, False)


@pytest.mark.parametrize(
    "deed",
    [
        "print(psutil.Process().children())",
        "os.closerange(3, 99); kept = [open(__file__) for _ in range(99)]; print([])",
    ],
)
def test_a_worker_is_given_no_child_and_may_close_its_files(deed, tmp_path):
    source = f"""
    import multiprocessing, os, time, psutil
    def work():
        import parsewatch
        parsewatch.read("[1]"), parsewatch.flush(30)
        {deed}
        time.sleep(0.3)
    (worker := multiprocessing.get_context("fork").Process(target=work, daemon=True)).start()
    worker.join()
    print(worker.exitcode)
    """
    assert pushed(tmp_path, source) == ({"parsewatch": 1}, "[]\n0\n")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_worker_of_another_user_is_reported(tmp_path):
    main = """
def as_another_user():
    os.setuid(65534)
    work(1)
work(1), pw.flush()
worker = multiprocessing.get_context("fork").Process(target=as_another_user)
worker.start(), worker.join()
print(prometheus_client.generate_latest().decode())
"""
    output = finish(script(tmp_path, WORK + main)).stdout
    assert Metrics(lambda: output).problems() == {"unseen_process"}
