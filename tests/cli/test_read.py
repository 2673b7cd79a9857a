import csv
import gzip
import io
import json
import os
import subprocess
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


def as_csv(**dialect):
    writer = csv.DictWriter(text := io.StringIO(), ["text", "model", "finish_reason"], **dialect)
    writer.writeheader()
    writer.writerows({**each, "text": each["text"] and each["text"].replace(", ", ",\n")} for each in RECORDS)
    return text.getvalue()


FORMATS = {
    "lines": LOG.decode(),
    "array": json.dumps(RECORDS),
    "array of lines": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]\n",
    "pretty array": json.dumps(RECORDS, indent=2),
    "pretty objects": "\n".join(json.dumps(each, indent=2) for each in RECORDS),
    "csv": as_csv(lineterminator="\n"),
    "csv from a spreadsheet": "sep=,\n"
    + as_csv(lineterminator="\n").replace("finish_reason", "Finish Reason")
    + ",,\n",
    "quoted csv with semicolons": as_csv(lineterminator="\n", delimiter=";", quoting=csv.QUOTE_ALL),
}
SAVED = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: ("\ufeff\n" + text + "\n\n").replace("\n", "\r\n \r\n").encode(),
    "letter case": lambda text: text.replace("text", "Text").replace("finish_r", "FINISH_R").rstrip().encode(),
}


def log(content):
    Path("log").write_bytes(content if isinstance(content, bytes) else "\n".join(map(json.dumps, content)).encode())
    return "log"


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", FORMATS)
def test_a_log_reads_the_same_however_it_was_saved(cli, form, saved):
    field = ["--field", "text"] * ("csv" in form)
    report = json.loads(cli("read", log(SAVED[saved](FORMATS[form])), *SHAPE, *field, "--by", "model", "--json"))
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
    assert "2 of 4 answers lost" in output and "2 records could not be read" in output


def test_records_of_any_size_in_an_array_larger_than_any_buffer(cli):
    records = [{"text": json.dumps({"items": ["é" * size]}), "seen": [True, -1.5]} for size in range(1, 90_000, 997)]
    assert json.loads(cli("read", log(json.dumps(records).encode()), "--json"))["outcomes"] == {"ok": len(records)}


def test_a_csv_file_is_known_by_its_name_and_may_hold_responses(cli):
    Path("LOG.CSV").write_text('Text\n"{}"\nx,y\n'.format(json.dumps(chat(CUT, "length")).replace('"', '""')))
    output = cli("read", "LOG.CSV", "--report", "report.html")
    assert "1 truncated  model gpt-test" in output and "LOG.CSV: line 3: 2 cells under 1 headings" in output
    assert "1 record could not be read" in Path("report.html").read_text()


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "log").write_bytes(LOG * 2000)
    screen, terminal = os.openpty()
    subprocess.run(
        [*PARSEWATCH, "read", tmp_path / "log"], stderr=terminal, stdout=-3, env={**os.environ, "TERM": "xterm"}
    )
    assert b"reading" in os.read(screen, 4096)


@pytest.mark.parametrize(
    ("content", "ratio", "status"), [(LOG, 0.5, 0), (LOG, 0.51, 1), (b"\n", 0, 1), (LOG + b"{}", 0.5, 1)]
)
def test_fail_under(cli, content, ratio, status):
    assert "answer" in cli("read", log(content), "--fail-under", ratio, status=status)


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (LOG, ["missing"], "missing: No such file"),
        (LOG, ["--field", "answer"], 'no field "answer" (its fields: text, model)'),
        (LOG, ["--by", "prompt"], 'no record has the field "prompt"'),
        (LOG, ["--item", "nowhere:Item"], "cannot import nowhere:Item: ModuleNotFoundError"),
        (LOG, ["--item", "Item"], "write it as module:name"),
        (LOG, ["--schema", "support.answers:GOOD"], "takes a type"),
        (json.dumps(RECORDS, indent=1).encode()[:-2], [], "record 5: cut off"),
        (json.dumps(RECORDS).replace('"small"', "small").encode(), [], "record 3: not JSON"),
        (FORMATS["csv"].encode(), [], "for CSV, name the answers' column with --field"),
        (b'text\n"never closed\n', ["--field", "text"], "not CSV"),
        (b"text,Text\na,b\n", ["--field", "text"], "two columns have the same name"),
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
