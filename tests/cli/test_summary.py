"""One summary: at the end of `run`, in `status`, and as a gate."""

import json
import socket
import sys

import pytest
from click import unstyle
from support.answers import CUT, GOOD, INVALID, PROSE, chat, read
from support.processes import PARSEWATCH, finish, free_port, http_server, script

import parsewatch as pw
from parsewatch._cli.reporting import as_text
from parsewatch._report.advice import ADVICE
from parsewatch._report.summary import of_exposition

JOB = """
import sys, parsewatch as pw
for number in range(10):
    pw.read("[1]" if number else "[1", step="orders")
pw.read('{"items": [{}]}' if "empty" in sys.argv else "[1]", key="items", step="refunds")
print("all done")
sys.exit(3 if "fail" in sys.argv else 0)
"""


def run(directory, *options, source=JOB, arguments=(), status=0):
    command = [*PARSEWATCH, "run", "--port", free_port(), *options, "--", *script(directory, source), *arguments]
    return finish(command, status=status, cwd=directory)


def test_a_step_says_what_was_lost_why_and_what_to_do(metrics):
    for answer in [GOOD] * 5 + [chat(CUT, "length")] * 3 + [PROSE, INVALID]:
        with pw.watch("orders", prompt_version="v2"):
            read(answer)
    with pw.watch("orders", prompt_version="v2", retrying=True):
        read(PROSE), read(GOOD)
    with pytest.raises(KeyError), pw.watch("orders"):
        raise KeyError
    assert unstyle(as_text(of_exposition(metrics.text()))).splitlines() == [
        "4 of 12 answers lost; nothing kept of 1 more.",
        "",
        "orders: losing answers",
        "  12 answers, 4 lost, 1 recovered, 1 with nothing kept",
        "  58.3% understood, against an objective of 95%",
        "  Of 12 calls, 1 raised.",
        "    3 truncated      model gpt-test, prompt v2",
        "    2 no_json_found  prompt v2",
        "    1 nothing_kept   at the stage validation",
        "  Failing fields: name (string_type error, 1 time).",
        f"  First: {ADVICE[pw.Outcome.TRUNCATED]}",
        "  Stage validation kept 12 of 13.",
    ]


def test_worst_is_by_how_far_a_step_is_over_its_own_objective(metrics):
    for step, objective, lost in [("lax", 0.5, 4), ("usual", 0.95, 2), ("strict", 0.999, 1), ("well", 0.95, 0)]:
        for number in range(10):
            with pw.watch(step, objective=objective):
                read(CUT if number < lost else GOOD)
    pw.record("unverified", step="unchecked")
    with pytest.raises(KeyError), pw.watch("raises"):
        raise KeyError
    summary = of_exposition(metrics.text())
    assert [step.name for step in summary.steps] == ["strict", "usual", "lax", "raises", "unchecked", "well"]
    text = unstyle(as_text(summary))
    assert "raises: most calls raise\n  0 answers\n  Of 1 call, 1 raised." in text
    assert "The content of 1 answer was not checked. To have it checked, declare a shape" in text
    assert "spoke" not in text


def test_names_stay_text_on_a_terminal(metrics):
    read(CUT, step="\x1b[2Jstep", model_name="a\rb")
    text = unstyle(as_text(of_exposition(metrics.text())))
    assert "step" in text and "\x1b" not in text and "\r" not in text


def test_run_ends_with_the_summary_on_stderr_unless_quiet(tmp_path):
    done = run(tmp_path)
    assert (done.stdout, "parsewatch: 1 of 11 answers lost." in done.stderr) == ("all done\n", True)
    assert "answers lost" not in run(tmp_path, "--quiet").stderr


@pytest.mark.parametrize(
    ("ratio", "arguments", "status", "said"),
    [
        (0.9, [], 0, ""),
        (0.91, [], 1, "orders: 9 of 10 answers got through; --fail-under asks for 0.91"),
        (0.5, ["empty"], 1, "refunds: 0 of 1 answers got through"),
        (0.91, ["fail"], 3, ""),
    ],
)
def test_fail_under_holds_each_step_of_a_command_that_succeeded(ratio, arguments, status, said, tmp_path):
    done = run(tmp_path, "--quiet", "--fail-under", ratio, arguments=arguments, status=status)
    assert said in done.stderr and ("got through" in done.stderr) == bool(said)


def test_fail_under_fails_where_no_answer_was_seen(tmp_path):
    assert "no answer was seen" in run(tmp_path, "--fail-under", 0, source="", status=1).stderr


def test_a_gate_does_not_need_the_usual_port_and_a_service_does(tmp_path):
    with socket.create_server(("127.0.0.1", port := free_port())):
        program = f"from parsewatch._cli import main, run; run.DEFAULT_PORT = {port}; main.main()"
        run = [sys.executable, "-c", program, "run"]
        assert "pass --port" in finish([*run, *script(tmp_path, JOB)], status=2).stderr
        assert "1 of 11" in finish([*run, "--fail-under", 0.5, *script(tmp_path, JOB)]).stderr


def test_a_report_is_saved_and_a_place_that_cannot_hold_it_is_refused_at_once(tmp_path):
    run(tmp_path, "--report", "report.html", arguments=["fail"], status=3)
    assert "1 of 11 answers lost" in (tmp_path / "report.html").read_text()
    done = run(tmp_path, "--report", "nowhere/report.html", status=2)
    assert (done.stdout, "a directory that exists" in done.stderr) == ("", True)


def test_status_adds_up_several_instances_and_saves_a_report(cli, metrics, tmp_path):
    read(CUT, step="orders")
    both = "".join(metrics.text().replace("{", f'{{instance="{each}",') for each in "ab")
    with http_server(lambda handler, _: handler.reply(both.encode())) as url:
        (step,) = json.loads(cli("status", url, "--json", "--report", "report.html"))["steps"]
    assert (step["answers"], step["lost"], step["causes"][0]["outcome"]) == (2, 2, "unbalanced_json")
    assert "2 of 2 answers lost" in (tmp_path / "report.html").read_text()
