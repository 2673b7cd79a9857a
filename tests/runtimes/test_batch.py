"""Jobs that are not scraped: the Pushgateway, the textfile, and `parsewatch run` around them."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest
from support.metrics import Metrics, scraped
from support.processes import PARSEWATCH, container, finish, free_port, http_server, script, wait_until
from support.stack import server, stack

JOB = """
import parsewatch as pw
for number in range(10):
    with pw.watch("nightly"):
        pw.read("[1]" if number >= 4 else "[1")
"""


def test_pushed_runs_add_up_in_real_prometheus_and_page(tmp_path):
    job = script(tmp_path, JOB)
    lost = 'step:parsewatch_counts:sum{{job="{}", recovered="false", window="5m"}}'.format
    with stack(tmp_path) as real:
        for night in (1, 2):
            finish([*PARSEWATCH, "run", "--push", real.gateway, "--job", "named", "--instance", "0", "--", *job])
            wait_until(lambda night=night: real.value(lost("named")) == 4 * night)
            time.sleep(1)  # The rules look at a run that has ended once for each interval.
        for _container in range(5):
            finish(job, PARSEWATCH_PUSH=real.gateway, PARSEWATCH_JOB="unnamed")
        wait_until(lambda: real.value(lost("unnamed")) == 20)
        wait_until(
            lambda: (
                {each["labels"]["job"] for each in real.notifications if each["receiver"] == "/pages"}
                == {"named", "unnamed"}
            )
        )
        assert real.value(lost("named")) == 8


def test_old_runs_are_deleted_from_the_gateway_and_named_instances_are_kept(tmp_path):
    tomorrow = "import parsewatch._export.batch as batch; batch._KEEP_RUNS_SECONDS = 0\n"
    with server("pushgateway", tmp_path, "--persistence.file=") as port:
        push = {"PARSEWATCH_PUSH": f"127.0.0.1:{port}"}
        finish(script(tmp_path, JOB), **push)
        finish(script(tmp_path, JOB), **push, PARSEWATCH_INSTANCE="a/b c")
        finish(script(tmp_path, JOB), **push, PARSEWATCH_JOB="another")
        before = set(scraped(port).by("calls_total", "instance"))
        finish(script(tmp_path, tomorrow + JOB), **push)
        after = scraped(port).by("calls_total", "instance")
    assert (len(before), len(before - set(after)), len(after), "a/b c" in after) == (3, 1, 3, True)


def test_node_exporter_serves_the_files_of_two_shards(tmp_path):
    for shard in "ab":
        finish(script(tmp_path, JOB), PARSEWATCH_TEXTFILE=tmp_path / f"{shard}.prom")
    options = ["--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={tmp_path}"]
    with server("node_exporter", tmp_path, *options, ready="/metrics") as port:
        assert scraped(port).by("unreadable_answers_total", "shard") == {"a": 4, "b": 4}


def test_flush_sends_before_a_handler_is_frozen(tmp_path):
    bodies = []
    with http_server(
        lambda handler, body: [bodies.append((handler.headers["authorization"], body)), handler.reply()]
    ) as url:
        head = (
            f"import os, parsewatch\nparsewatch.configure(push={url.replace('//', '//user:p%40ss@')!r}, instance='0')"
        )
        finish(script(tmp_path, head + JOB + "os._exit(not pw.flush())"))
    assert bodies[0][0] == "Basic dXNlcjpwQHNz"
    assert Metrics(bodies[0][1].decode).total("calls_total") == 10


@pytest.mark.parametrize("variable", ["PARSEWATCH_PUSH", "OTEL_EXPORTER_OTLP_ENDPOINT"])
@pytest.mark.parametrize("hangs", [False, True], ids=["dead", "hanging"])
def test_a_broken_destination_holds_up_no_call(variable, hangs, tmp_path):
    # The second round of calls runs while a send is stuck.
    source = f"{JOB}assert not pw.flush(0.5){JOB}print('done', flush=True)\nimport os; os._exit(0)"
    release = threading.Event()
    with http_server(lambda handler, body: release.wait(300)) as url:
        done = finish(script(tmp_path, source), **{variable: url if hangs else f"http://127.0.0.1:{free_port()}"})
        release.set()
    assert (done.stdout, "reason=export_failed" in done.stderr) == ("done\n", True)


def test_the_flush_at_exit_gives_up_on_a_hanging_gateway(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        done = finish(script(tmp_path, JOB), PARSEWATCH_PUSH=f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert "did not answer in time" in done.stderr


def run(*command, **options):
    return finish([*PARSEWATCH, "run", "--port", free_port(), "--", *command], **options)


def test_run_passes_on_stdio_and_the_exit_status_and_leaves_the_applications_metrics_alone(tmp_path):
    source = """
    import json, os, sys, prometheus_client
    prometheus_client.Gauge("level", "A level.").set_function(lambda: 7)
    print(json.dumps([sys.stdin.read(), sys.argv[1:], prometheus_client.REGISTRY.get_sample_value("level")]))
    sys.exit(3)
    """
    done = run(*script(tmp_path, source), "--port", "x", stdin="hello", status=3, TMPDIR=tmp_path)
    assert json.loads(done.stdout) == ["hello", ["--port", "x"], 7]
    assert not list(tmp_path.glob("parsewatch-*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGABRT])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to run", "to its group"])
def test_a_signal_reaches_the_command_once(number, send, tmp_path):
    source = f"""
import signal, sys, time
heard = []
signal.signal({number}, lambda *_: heard.append(1))
print(flush=True)
while not heard:
    time.sleep(0.01)
time.sleep(0.5)
sys.exit(40 + len(heard))
"""
    command = [*PARSEWATCH, "run", "--textfile", tmp_path / "out.prom", "--", *script(tmp_path, JOB + source)]
    # A shell that runs the tests in the background has them ignore SIGINT.
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, preexec_fn=heed) as process:
        process.stdout.readline()
        send(process.pid, number)
        assert process.wait(30) == 41
    assert Metrics((tmp_path / "out.prom").read_text).total("calls_total") == 10


def test_run_dies_of_the_signal_that_its_command_died_of():
    run("sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)


def test_as_pid_1_run_reaps_orphans(tmp_path):
    source = """
    import os, psutil, time
    os.system("true &")
    time.sleep(0.5)
    print([each.status() for each in psutil.process_iter()].count("zombie"))
    """
    assert (
        finish([*container(), *PARSEWATCH, "run", "--port", free_port(), "--", *script(tmp_path, source)]).stdout
        == "0\n"
    )


@pytest.mark.parametrize("where", ["work()", "os.fork() or work()"], ids=["here", "in a worker"])
def test_variables_that_are_set_late_count_and_a_loss_is_written_at_once(where, tmp_path):
    source = f"""
    import os, time, parsewatch as pw
    work = pw.watch("late")(lambda: pw.read("[1"))
    os.environ.update(PARSEWATCH_TEXTFILE="out.prom", PARSEWATCH_CAPTURE="fixtures")
    {where}
    time.sleep(3)
    os._exit(0)
    """
    finish(script(tmp_path, source), cwd=tmp_path, TMPDIR=tmp_path)
    assert Metrics((tmp_path / "out.prom").read_text).unreadable() == {"false": 1}
    assert len(list((tmp_path / "fixtures").rglob("*.json"))) == 1


def test_a_workers_flush_sends_the_whole_sum(tmp_path):
    source = (
        JOB
        + "import os\nif os.fork() == 0:\n    pw.read('[1]')\n    os._exit(not pw.flush())\nos._exit(os.wait()[1] > 0)"
    )
    finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom", TMPDIR=tmp_path)
    assert Metrics((tmp_path / "out.prom").read_text).total("answers_total") == 11


def test_run_serves_the_applications_own_metrics_and_leaves_its_directory(tmp_path):
    source = """
    import prometheus_client, sys, urllib.request
    prometheus_client.Counter("orders", "Orders.").inc(2)
    print(urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[1]}/metrics").read().decode())
    """
    port = free_port()
    command = [*PARSEWATCH, "run", "--port", port, "--", *script(tmp_path, source), port]
    assert "orders_total 2.0" in finish(command, PROMETHEUS_MULTIPROC_DIR=tmp_path / "own").stdout
    assert list((tmp_path / "own").glob("counter_*.db"))


def test_flush_fails_where_the_destination_could_not_be_set_up(tmp_path):
    variables = {"PARSEWATCH_PUSH": "ftp://127.0.0.1", "PARSEWATCH_TEXTFILE": tmp_path / "out.prom"}
    assert finish(script(tmp_path, JOB + "print(pw.flush())"), **variables).stdout == "False\n"
    assert Metrics((tmp_path / "out.prom").read_text).problems() == {"export_failed"}


def test_run_names_what_is_wrong(tmp_path):
    assert "4 of 10 answers lost" in run(*script(tmp_path, JOB)).stderr
    assert run("no-such-command", status=127).stderr == "Error: cannot run no-such-command: No such file or directory\n"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = finish([*PARSEWATCH, "run", "--port", taken.getsockname()[1], "--", sys.executable, "-V"], status=2)
    assert (done.stdout, "Address already in use" in done.stderr) == ("", True)
