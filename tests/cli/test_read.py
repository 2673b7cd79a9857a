import gzip
import json
from pathlib import Path

import pytest
from support.answers import CUT, GOOD, INVALID, chat, message, response
from support.processes import PARSEWATCH, finish

RECORDS = [
    {"text": GOOD, "model": "big"},
    {"text": INVALID, "model": "big"},
    {"text": CUT, "model": "small", "finish_reason": "length"},
    {"text": None, "model": "small"},
]
LOG = "".join(json.dumps(record) + "\n" for record in RECORDS).encode()
OUTCOMES = {"ok": 1, "all_candidates_invalid": 1, "truncated": 1, "empty_response": 1}
SHAPE = ["--key", "items", "--item", "support.answers:Item"]


def log(content):
    Path("log").write_bytes(content if isinstance(content, bytes) else "\n".join(map(json.dumps, content)).encode())
    return "log"


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        gzip.compress(LOG, mtime=0),
        b"\xef\xbb\xbf" + LOG.replace(b"\n", b"\r\n \r\n"),
        LOG.replace(b'"text"', b'"Text"').rstrip(),
    ],
    ids=["plain", "gzip", "windows", "letter-case"],
)
def test_a_log_reads_the_same_however_it_was_saved(cli, content):
    report = json.loads(cli("read", log(content), *SHAPE, "--by", "model", "--json"))
    assert (report["outcomes"], report["understood_ratio"], report["broken_lines"]) == (OUTCOMES, 0.5, 0)
    assert report["field_errors"] == [{"field": "name", "error": "string_type", "count": 1}]
    assert {name: group["understood_ratio"] for name, group in report["groups"].items()} == {"big": 1, "small": 0}


def test_standard_input():
    done = finish([*PARSEWATCH, "read", "-", *SHAPE, "--json"], stdin=LOG.decode())
    assert (json.loads(done.stdout)["outcomes"], done.stderr) == (OUTCOMES, "")


def test_texts_responses_and_batch_results(cli):
    lines = [
        GOOD,
        chat(GOOD),
        response(GOOD),
        {"custom_id": "1", "response": {"status_code": 200, "body": chat(CUT, "length")}, "error": None},
        {"custom_id": "2", "response": {"status_code": 500, "body": {"error": {"message": "no"}}}, "error": None},
        {"custom_id": "3", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "4", "result": {"type": "succeeded", "message": message(GOOD)}},
        {"custom_id": "5", "result": {"type": "errored", "error": {"type": "error"}}},
        {"key": "6", "response": {"candidates": [{"finishReason": "MAX_TOKENS"}]}},
        {"key": "7", "error": {"code": 3, "message": "no"}},
        {"status": "", "request": {"contents": []}, "response": {"candidates": [{"finishReason": "SAFETY"}]}},
        {"status": "Bad request", "request": {"contents": []}, "response": {}},
        {"recordId": "8", "modelInput": {}, "modelOutput": message(GOOD)},
        {"recordId": "9", "modelInput": {}, "error": {"errorCode": 400, "errorMessage": "no"}},
    ]
    report = json.loads(cli("read", log(lines), "--by", "model", "--json"))
    assert report["outcomes"] == {"ok": 5, "truncated": 2, "provider_error": 5, "timeout": 1, "filtered": 1}
    assert set(report["groups"]) == {"(none)", "gpt-test", "claude-test"}


def test_another_field(cli):
    assert "100.0% understood" in cli("read", log([{"run": {"output": chat(GOOD)}}]), "--field", "run.output")


def test_a_broken_line_is_reported_and_counted_apart(cli):
    output = cli("read", log(b'{"text": \n\xff\n' + LOG))
    assert "log: line 1: not JSON" in output and "log: line 2: not UTF-8" in output
    assert "4 answers, 50.0% understood; 2 broken line(s) left out" in output


@pytest.mark.parametrize(("content", "ratio", "status"), [(LOG, 0.5, 0), (LOG, 0.51, 1), (b"\n", 0, 1)])
def test_fail_under(cli, content, ratio, status):
    assert "answers" in cli("read", log(content), "--fail-under", ratio, status=status)


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (LOG, ["missing"], "missing: No such file"),
        (LOG, ["--field", "answer"], 'no field "answer" (its fields: text, model)'),
        (LOG, ["--by", "prompt"], 'no line has the field "prompt"'),
        (LOG, ["--item", "nowhere:Item"], "cannot import nowhere:Item: ModuleNotFoundError"),
        (LOG, ["--item", "Item"], "write it as module:name"),
        (LOG, ["--schema", "support.answers:GOOD"], "takes a type"),
        (LOG.replace(b"\n", b"\r"), [], "CR alone"),
        (json.dumps(RECORDS, indent=1).encode(), [], "a JSON array"),
        (LOG.decode().encode("utf-16"), [], "is UTF-16"),
        (gzip.compress(LOG, mtime=0)[:-9], [], "ended before"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(cli, content, arguments, cause):
    (line,) = cli("read", log(content), *arguments, status=2).splitlines()
    assert cause in line


def test_text_from_the_log_is_not_markup_or_escapes(cli):
    output = cli("read", log([{"text": GOOD, "model": "[/bold]:smile:\x1b[2J\ud800"}]), "--by", "model")
    assert r"[/bold]:smile:\x1b[2J\ud800" in output
