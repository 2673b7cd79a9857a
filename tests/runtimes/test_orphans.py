"""A descendant that outlives the process that exports carries on for it, and no count is lost or doubled."""

from contextlib import ExitStack

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from support.metrics import Metrics, scraped
from support.processes import PARSEWATCH, detached, finish, free_port, http_server, script, wait_until
from support.stack import server

APP = """
import multiprocessing.util, os, subprocess, sys, time, warnings, parsewatch as pw
warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # Python's own, from 3.12 on.
if os.getenv("PROVIDER") in ("all", "parent" if __name__ == "__main__" else "child"):
    from opentelemetry import metrics
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.sdk.metrics import MeterProvider, export
    metrics.set_meter_provider(MeterProvider([export.PeriodicExportingMetricReader(OTLPMetricExporter())]))
def work():
    with pw.watch("work"):
        pw.read("[1]")
def work_after(pipe):
    pipe.recv(), work()
def child(*calls, before=""):
    source = f"import sys; {before}from app import *; " + "; ".join(calls)
    return subprocess.Popen([sys.executable, "-c", source], stdin=-1, stdout=-1)
def late_child(*calls):
    "It starts when the pipe to it is closed."
    return child(*calls, before="sys.stdin.read(); ")
class Slow:
    def __del__(self):
        self.child.communicate()
def daemon():
    parent = os.getpid()
    os.fork() and os._exit(0)
    while os.getppid() == parent:
        time.sleep(0.01)
if __name__ == "__main__":
"""
ORPHANS = {
    "starts after the exit": "work(), work(); kept = late_child('work()')",
    "starts during the exit": "work(), work(); slow = Slow(); slow.child = late_child('work()')",
    "was there before": "work(); (kept := child('work()', 'print(flush=True)', 'sys.stdin.read()', 'work()'))"
    ".stdout.readline()",
    "two at once": "work(); kept = late_child('work()'), late_child('work()')",
    "one after another": "work(); kept = late_child('work()', 'kept = late_child(\"work()\")')",
    "a daemon": "work(), work(), pw.flush(30), daemon(), work()",
}


def textfile(started, directory):
    return {"PARSEWATCH_TEXTFILE": (path := directory / "out.prom")}, lambda: whole(Metrics(path.read_text))


def push(started, directory):
    port = started.enter_context(server("pushgateway", directory, "--persistence.file="))
    return {"PARSEWATCH_PUSH": f"127.0.0.1:{port}"}, lambda: whole(scraped(port))


def named_push(started, directory):
    variables, exported = push(started, directory)
    return {**variables, "PARSEWATCH_INSTANCE": 'é "1"'}, exported


def whole(metrics):
    """The answers, where the calls' histogram agrees."""
    buckets = metrics.by("call_duration_seconds_bucket", "le")
    assert buckets["+Inf"] == max(buckets.values()) == metrics.total("answers_total")
    return buckets["+Inf"]


def otlp(started, directory, calls=None):
    by_run, calls = {}, {} if calls is None else calls

    def receive(handler, body):
        for sent in ExportMetricsServiceRequest.FromString(body).resource_metrics:
            sender = frozenset(map(str, sent.resource.attributes))
            found = {each.name: each for scope in sent.scope_metrics for each in scope.metrics}
            if answers := found.get("parsewatch.answers"):
                (start,) = found["parsewatch.start_timestamp"].gauge.data_points
                by_run[sender, start.as_double] = sum(each.as_double for each in answers.sum.data_points)
            if durations := found.get("parsewatch.call_duration"):
                calls[sender] = sum(each.count for each in durations.histogram.data_points)
        handler.reply(content_type="application/x-protobuf")

    return {"OTEL_EXPORTER_OTLP_ENDPOINT": started.enter_context(http_server(receive))}, lambda: sum(by_run.values())


def parents_provider(started, directory):
    variables, exported = otlp(started, directory)
    return {**variables, "PROVIDER": "parent"}, exported


def providers(started, directory):
    variables, exported = otlp(started, directory)
    return {**variables, "PROVIDER": "all"}, exported


def run(main, directory, launcher=(), **variables):
    """It returns when the last descendant has closed its standard error."""
    done = finish(
        detached([*launcher, *script(directory, f"{APP}    {main}")]), cwd=directory, TMPDIR=directory, **variables
    )
    assert (done.stderr, list(directory.glob("parsewatch-*"))) == ("", [])
    return done


@pytest.mark.parametrize("export", [textfile, push, named_push, otlp, parents_provider, providers])
@pytest.mark.parametrize("orphan", ORPHANS)
def test_every_count_is_exported_once(orphan, export, tmp_path):
    with ExitStack() as started:
        variables, exported = export(started, tmp_path)
        run(ORPHANS[orphan], tmp_path, **variables)
        assert exported() == 3


@pytest.mark.parametrize("export", [textfile, named_push])
def test_a_launcher_that_counts_nothing_still_restarts_from_zero(export, tmp_path):
    with ExitStack() as started:
        variables, exported = export(started, tmp_path)
        for _ in range(2):
            run("kept = late_child('work()')", tmp_path, **variables)
        assert exported() == 1


def test_the_pool_of_a_daemon_leaves_its_counts_to_the_provider_that_they_share(tmp_path):
    main = """work(), pw.flush(30), daemon()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(work), pool.apply(pw.flush), work()"""
    with ExitStack() as started:
        variables, exported = providers(started, tmp_path)
        run(main, tmp_path, **variables)
        assert exported() == 3


def test_a_daemon_serves_the_port_that_its_parent_has_left(tmp_path):
    port = free_port()
    scrape = f"urllib.request.urlopen('http://127.0.0.1:{port}/metrics', timeout=5).read().decode()"
    main = f"import urllib.request; pw.serve({port}), daemon(), pw.serve({port}), work(), print({scrape})"
    output = run(main, tmp_path).stdout
    assert Metrics(lambda: output).outcomes() == {"ok": 1}


def test_a_provider_that_is_set_late_leaves_out_what_was_sent_without_it(tmp_path):
    main = "work(), pw.flush(30); os.environ['PROVIDER'] = 'all'; import app; work(), work()"
    with ExitStack() as started:
        variables, exported = otlp(started, tmp_path)
        run(main, tmp_path, **variables)
        assert exported() == 3


def test_a_subprocess_with_a_service_name_of_its_own_sends_for_its_children_below_a_provider(tmp_path):
    main = """work(), pw.flush(30); os.environ["OTEL_SERVICE_NAME"] = "own"
    child("work()", "child('work()').wait()").wait()"""
    with ExitStack() as started:
        variables, exported = parents_provider(started, tmp_path)
        run(main, tmp_path, **variables)
        assert exported() == 3


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_that_is_joined_after_the_provider_has_shut_down_reports_for_itself(method, tmp_path):
    main = f"""work(), work()
    waiting, telling = multiprocessing.Pipe()
    multiprocessing.util.Finalize(None, telling.send, [None], exitpriority=1)
    multiprocessing.get_context("{method}").Process(target=work_after, args=[waiting]).start()"""
    with ExitStack() as started:
        variables, exported = parents_provider(started, tmp_path)
        run(main, tmp_path, **variables)
        assert exported() == 3


def test_a_fork_does_not_report_its_parents_durations_again(tmp_path):
    main = """work(), work()
    (worker := multiprocessing.get_context("fork").Process(target=work)).start(), worker.join()"""
    with ExitStack() as started:
        variables, _ = otlp(started, tmp_path, calls := {})
        run(main, tmp_path, PROVIDER="parent", **variables)
        # Older SDKs give both one name.
        assert sorted(calls.values()) in ([1, 2], [2])


@pytest.mark.parametrize("chosen_by", ["configure", "run"])
@pytest.mark.parametrize("orphan", ["starts after the exit", "was there before", "a daemon"])
def test_a_destination_that_was_never_in_the_environment_is_carried_on(orphan, chosen_by, tmp_path):
    # Under `run`, the descendant has to outlive that too.
    main = ORPHANS[orphan].replace("work()'", "time.sleep(0.5), work()'").replace("daemon()", "daemon(), time.sleep(1)")
    if chosen_by == "run":
        run(main, tmp_path, [*PARSEWATCH, "run", "--quiet", "--textfile", "out.prom", "--"])
    else:
        run(f"pw.configure(textfile='out.prom'); {main}", tmp_path)
    assert whole(Metrics((tmp_path / "out.prom").read_text)) == 3


@pytest.mark.parametrize(
    ("main", "name"),
    [
        ("work(), work(), daemon(), os.mkdir('elsewhere'), os.chdir('elsewhere'), work()", "out.prom"),
        ("work(), work(), os.chdir('/'); kept = late_child('work()')", "out.prom"),
        ("work(), work(), work(), daemon()", "out.prom"),
        ("pw.configure(textfile='own.prom'), work(), work(); kept = late_child('work()')", "own.prom"),
    ],
    ids=["a daemon moves", "its parent moves", "it counts nothing", "the variable was overruled"],
)
def test_one_file_is_written(main, name, tmp_path):
    run(main, tmp_path, PARSEWATCH_TEXTFILE="out.prom", PYTHONPATH=tmp_path)
    assert {path.name: whole(Metrics(path.read_text)) for path in tmp_path.rglob("*.prom")} == {name: 3}


def test_no_descendant_is_told_a_password(tmp_path):
    with ExitStack() as started:
        variables, exported = push(started, tmp_path)
        main = f"pw.configure(push='http://me:secret@{variables['PARSEWATCH_PUSH']}'), work(), print(os.environ)"
        assert ("secret" in run(main, tmp_path).stdout, exported()) == (False, 1)


def test_a_lone_process_that_shuts_its_provider_down_and_is_killed_leaves_nothing(tmp_path):
    with ExitStack() as started:
        variables, exported = providers(started, tmp_path)
        run("work(), metrics.get_meter_provider().shutdown(), os._exit(0)", tmp_path, **variables)
        assert exported() == 1


def test_a_child_takes_no_share_while_its_parents_counts_are_on_their_way(tmp_path):
    main = """from parsewatch._metrics.store import Store
    work(), work(), metrics.get_meter_provider().shutdown()
    kept = child("work()", "print(flush=True)", "sys.stdin.read()", "pw.flush(30)")
    def slowly(*arguments, write_to=Store.write_to, **options):
        kept.stdout.readline(), kept.stdin.close(), time.sleep(1), write_to(*arguments, **options)
    Store.write_to = slowly
    kept.wait()"""
    with ExitStack() as started:
        variables, exported = parents_provider(started, tmp_path)
        run(main, tmp_path, **variables)
        assert exported() == 3


def test_a_job_below_run_keeps_the_password_in_the_variable_and_the_name_that_run_gave(tmp_path):
    senders, by_run = set(), {}
    main = "work(); kept = late_child('time.sleep(1)', 'work()')"

    def receive(handler, body):
        senders.add((handler.path.split("/")[3], handler.headers["authorization"]))
        by_run[handler.path] = body.decode()
        handler.reply()

    with http_server(lambda handler, body: receive(handler, body) if body else handler.reply(status=404)) as url:
        launcher = [*PARSEWATCH, "run", "--quiet", "--job", "nightly", "--"]
        run(main, tmp_path, launcher, PARSEWATCH_PUSH=url.replace("//", "//me:secret@"))
    assert senders == {("nightly", "Basic bWU6c2VjcmV0")}
    assert sum(Metrics(lambda text=text: text).total("answers_total") for text in by_run.values()) == 2


def test_a_child_that_shares_one_destination_does_not_take_up_its_parents_others(tmp_path):
    with ExitStack() as started:
        variables, exported = push(started, tmp_path)
        launcher = [*PARSEWATCH, "run", "--quiet", "--push", variables["PARSEWATCH_PUSH"], "--"]
        run("os.environ['PARSEWATCH_JOB'] = 'own'; work()", tmp_path, launcher, PARSEWATCH_TEXTFILE="out.prom")
        assert exported() == 1


def test_a_daemon_below_run_sends_healthy_counts_without_a_flush(tmp_path):
    main = """import parsewatch._runtime; parsewatch._runtime.INTERVAL_SECONDS = 0
    from parsewatch._export.destinations import Destination; Destination.interval = 0
    daemon(), time.sleep(1), work(), time.sleep(1), work(), work(), time.sleep(1.5), os._exit(0)"""
    launcher = [*PARSEWATCH, "run", "--quiet", "--textfile", "out.prom", "--"]
    finish(detached([*launcher, *script(tmp_path, f"{APP}    work(); {main}")]), cwd=tmp_path, TMPDIR=tmp_path)
    assert whole(Metrics((tmp_path / "out.prom").read_text)) == 4


POOL = """
import multiprocessing, sys, time
def task():
    import app
    app.work()
def outlive():
    print(flush=True), sys.stdin.read(), time.sleep(float(sys.argv[1]))
{}
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply(task)
    {}
    pool.apply(task)
"""


@pytest.mark.parametrize("is_under_run", [False, True])
@pytest.mark.parametrize("order", [("outlive()", ""), ("", "outlive()")], ids=["starts later", "was there before"])
def test_an_orphans_pool_is_sent_where_only_its_workers_have_parsewatch(order, is_under_run, tmp_path):
    script(tmp_path, POOL.format(*order), "job.py")
    job = f"subprocess.Popen([sys.executable, 'job.py', '{0.3 + is_under_run}'], stdin=-1, stdout=-1)"
    main = f"work(), (kept := {job}).stdout.readline()"
    launcher = [*PARSEWATCH, "run", "--quiet", "--textfile", "out.prom", "--"] * is_under_run
    command = detached([*launcher, *script(tmp_path, f"{APP}    {main}")])
    done = finish(command, cwd=tmp_path, TMPDIR=tmp_path, PARSEWATCH_TEXTFILE="" if is_under_run else "out.prom")
    wait_until(lambda: not list(tmp_path.glob("parsewatch-*")), 20)  # The last to leave holds no pipe of ours.
    assert done.stderr == ""
    assert whole(Metrics((tmp_path / "out.prom").read_text)) == 3


@pytest.mark.parametrize("export", [textfile, push, otlp])
def test_a_daemon_that_only_runs_jobs_sends_none_of_them_again(export, tmp_path):
    with ExitStack() as started:
        variables, exported = export(started, tmp_path)
        run("daemon(), daemon(), [child('work()').communicate() for _ in range(3)]", tmp_path, **variables)
        assert exported() == 3


def test_a_driver_that_outlives_run_sends_none_of_its_jobs_again(tmp_path):
    calls = "child('work()').communicate()", "print(flush=True)", "sys.stdin.read()", "time.sleep(1)"
    with ExitStack() as started:
        variables, exported = push(started, tmp_path)
        launcher = [*PARSEWATCH, "run", "--quiet", "--push", variables["PARSEWATCH_PUSH"], "--"]
        run(f"(kept := child(*{calls})).stdout.readline()", tmp_path, launcher)
        assert exported() == 1


def test_otlp_that_is_first_heard_of_at_the_exit_is_sent(tmp_path):
    with ExitStack() as started:
        variables, exported = otlp(started, tmp_path)
        run(f"work(), os.environ.update({variables})", tmp_path)
        assert exported() == 1


def test_a_program_that_replaces_itself_reports_nothing_again(tmp_path):
    main = "work(), child('work()').communicate(), pw.flush(30)\n    "
    main += "os.execv(sys.executable, [sys.executable, '-c', 'import app; app.work()'])"
    with ExitStack() as started:
        variables, exported = providers(started, tmp_path)
        run(main, tmp_path, **variables)
        assert exported() == 3


def test_a_command_that_an_exporting_parent_runs_twice_with_its_own_settings_is_no_restart(tmp_path):
    main = "work(), os.environ.pop('PARSEWATCH_EXPORTERS'), [child('work()').communicate() for _ in range(2)]"
    run(main, tmp_path, PARSEWATCH_TEXTFILE="out.prom")
    assert whole(Metrics((tmp_path / "out.prom").read_text)) == 3


def test_a_job_reports_what_a_daemon_that_closed_its_files_had_counted_before_it_detached(tmp_path):
    with ExitStack() as started:
        variables, exported = providers(started, tmp_path)
        run("work(), daemon(), os.closerange(3, 100), child('work()', 'work()').communicate()", tmp_path, **variables)
        assert exported() == 3
