import json
import re
import shutil
import stat
import weakref
from contextlib import suppress
from pathlib import Path

import pytest
from support.answers import CUT, EMPTY, GOOD, INVALID, PROSE, chat, message, plain_parser, read, tool_calls
from support.processes import PARSEWATCH, finish, script

import parsewatch as pw
from parsewatch import testing

STORED = Path(__file__).parents[1] / "data/fixture-v1.json"


def extract(text, **options):
    with pw.watch("../extract") as call:
        read(text, **options)
        call.attach(prompt=[{"role": "user", "content": "mail ann@example.com"}], params={"temperature": 0.2})
    return call.receipt


def test_an_unreadable_answer_becomes_one_private_redacted_file(tmp_path, caplog):
    pw.configure(
        capture=pw.Capture(folder := tmp_path / "new", redact=lambda text: text.replace("ann@example.com", "X"))
    )
    receipts = [
        extract(text, model_name="m")
        for text in ("Ask ann@example.com \ud800", "Ask ann@example.com \ud800", GOOD, EMPTY)
    ]
    (path,) = folder.iterdir()
    (fixture,) = testing.fixtures(folder)
    assert path.name == receipts[0].answers[0].fixture == receipts[1].answers[0].fixture == caplog.records[0].fixture
    assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, path)] == [0o700, 0o600]
    assert (fixture.text, fixture.prompt[0]["content"], fixture.params) == (
        "Ask X \ud800",
        "mail X",
        {"temperature": 0.2},
    )
    assert (fixture.outcome, fixture.model, fixture.item_type) == ("no_json_found", "m", "support.answers:Item")


def test_empty_answers_are_captured_if_asked(tmp_path):
    pw.configure(capture=pw.Capture(tmp_path, include_empty=True))
    for text in (GOOD, EMPTY, INVALID):
        extract(text)
    assert {str(each.outcome): each.returned_items for each in testing.fixtures(tmp_path)} == {
        "empty_result": 0,
        "all_candidates_invalid": 0,
    }


def test_an_answer_that_the_users_parser_lost_is_captured_if_asked(tmp_path):
    pw.configure(capture=pw.Capture(tmp_path, include_empty=True))
    pw.watch(answer_arg="text", key="items")(plain_parser)(f"```{GOOD}```")
    assert [(each.outcome, each.returned_items) for each in testing.fixtures(tmp_path)] == [("ok", 0)]


def test_files_are_capped_in_number_and_size(tmp_path):
    pw.configure(capture=pw.Capture(tmp_path, max_files=3, max_bytes=5000))
    names = [extract(f"{number} {'é' * 9000}").answers[0].fixture for number in range(5)]
    assert (names[3:], len(list(tmp_path.iterdir()))) == ([None, None], 3)
    assert all(path.stat().st_size <= 5000 for path in tmp_path.iterdir())
    assert testing.replay(testing.fixtures(tmp_path)[0]).skipped == "its text was clipped"


def test_a_redactor_that_fails_saves_nothing(tmp_path, metrics):
    pw.configure(capture=pw.Capture(tmp_path, redact=lambda text: None))
    extract(CUT)
    assert (list(tmp_path.iterdir()), metrics.outcomes(), metrics.problems()) == (
        [],
        {"unbalanced_json": 1},
        {"internal_error"},
    )


def test_a_prompt_is_not_held_while_capture_is_off():
    prompt = {"secret"}
    held = weakref.ref(prompt)
    with pw.watch("step") as call:
        call.attach(prompt=prompt)
        del prompt
        assert held() is None


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "fixtures").mkdir()
    return Path(shutil.copy(STORED, tmp_path / "fixtures"))


@pytest.mark.parametrize("version", [1, 2])
def test_each_stored_format_opens_whole(version, tmp_path):
    path = Path(shutil.copy(STORED.with_name(f"fixture-v{version}.json"), tmp_path))
    (fixture,) = testing.fixtures(tmp_path)
    assert json.loads(fixture.to_bytes()) == json.loads(path.read_text())
    assert testing.replay(fixture).outcome == fixture.outcome


def invents(text):
    return ["something"]


def unwraps(text):
    return read(text).unwrap()


def ask_again(prompt, temperature):
    assert prompt[0]["content"] == "List the items."
    return EMPTY


@pytest.mark.parametrize(
    ("arguments", "status", "outcome", "items"),
    [
        ([], 0, "no_json_found", 0),
        (["--strict"], 1, "no_json_found", 0),
        (["--parser", f"{__name__}:unwraps"], 0, "no_json_found", None),
        (["--parser", "support.answers:plain_parser"], 0, None, 0),
        (["--parser", f"{__name__}:invents"], 1, None, 1),
        (["--parser", "json:loads"], 1, "no_json_found", None),
        (["--call", f"{__name__}:ask_again"], 0, "empty_result", 0),
    ],
)
def test_replay_holds_to_an_expected_count_of_zero(cli, stored, arguments, status, outcome, items):
    stored.write_bytes(b"\xef\xbb\xbf" + stored.read_bytes().replace(b"\n", b"\r\n"))
    (row,) = json.loads(cli("replay", "fixtures", *arguments, "--json", status=status))["fixtures"]
    assert (row["outcome"], row["items"], row["expected_items"]) == (outcome, items, 0)


def test_without_an_expected_count_fewer_items_than_before_is_a_regression(cli):
    pw.configure(capture="fixtures")
    pw.watch(answer_arg="text", key="items")(invents)(PROSE)
    assert "regression: 0 items, was 1" in cli(
        "replay", "fixtures", "--parser", "support.answers:plain_parser", status=1
    )
    assert "0 regression(s)" in cli("replay", "fixtures", "--parser", f"{__name__}:invents")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "upgrade parsewatch"),
        ({"expected_items": -1}, "expected_items"),
        ({"expected_item": 1}, "expected_item"),
    ],
)
def test_replay_names_what_is_wrong_with_a_fixture(cli, stored, change, cause):
    stored.with_name("a.json").write_text(json.dumps(json.loads(stored.read_text()) | change))
    output = cli("replay", "fixtures", status=2)
    assert (cause in output, "1 replayed" in output) == (True, True)


@pytest.mark.parametrize("content", ["[", STORED.read_text().replace("support.answers:Item", "{oops")])
def test_a_bad_fixture_fails_its_own_test_only(content, stored):
    stored.with_name("a.json").write_text(content)
    assert [bool(testing.replay(each).regression) for each in testing.fixtures(stored.parent)] == [True, False]


@pytest.mark.parametrize(
    "answer",
    ['{"who": "Jos\\u00e9 M\\u00fcller\\u0040x"}', message([{"type": "tool_use", "input": {"who": "José Müller@x"}}])],
)
def test_redact_sees_text_as_a_person_writes_it(answer, tmp_path):
    pw.configure(capture=pw.Capture(tmp_path, redact=lambda text: text.replace("José Müller@x", "<name>")))
    pw.read(answer, key="items")
    assert [each.text for each in testing.fixtures(tmp_path)] == ['{"who": "<name>"}']


@pytest.mark.parametrize("answer", ['"Call\\n555"', json.dumps(json.dumps({"n": "José"})), "{'n': 'O\\'Brien'}"])
def test_no_escape_hides_text_from_redact(answer, tmp_path):
    pw.configure(capture=pw.Capture(tmp_path, redact=lambda text: re.sub(r"\b555|José|O'Brien", "<gone>", text)))
    pw.read(answer, key="items")
    assert "<gone>" in testing.fixtures(tmp_path)[0].text


@pytest.mark.parametrize(
    "answer",
    [
        chat(GOOD) | {"choices": chat(GOOD)["choices"] + chat(CUT, "length")["choices"]},
        chat(None, "tool_calls", tool_calls=tool_calls(GOOD) + tool_calls('{"parts": [1]}')),
        message([{"type": "tool_use", "input": json.loads(GOOD)}], "max_tokens"),
    ],
)
def test_what_is_stored_of_a_response_does_not_replay_as_fixed(answer, tmp_path):
    pw.configure(capture=tmp_path)
    outcome = read(answer).outcome
    replayed = testing.replay(*testing.fixtures(tmp_path))
    assert replayed.outcome == (None if replayed.fixture.is_clipped else outcome)


CAPTURING = """
import parsewatch as pw, pydantic
open("imported", "a").write("!")

class Part(pydantic.BaseModel):
    qty: int

    @pydantic.field_validator("qty")
    def is_even(cls, qty):
        assert qty % 2 == 0
        return qty

if __name__ == "__main__":
    import app
    pw.read("[1]", list[str], step="strings")
    pw.read('{"qty": "many"}', Part, step="main")
    pw.read('{"qty": 1}', app.Part, step="validator")
"""


def test_replay_needs_no_type_but_for_its_validators_and_imports_only_what_it_is_told_to(tmp_path):
    finish(script(tmp_path, CAPTURING), cwd=tmp_path, PARSEWATCH_CAPTURE="fixtures")

    def replayed(*options):
        (tmp_path / "imported").write_text("")
        rows = json.loads(finish([*PARSEWATCH, "replay", "fixtures", "--json", *options], cwd=tmp_path).stdout)
        return {row["step"]: row["verdict"] for row in rows["fixtures"]}, (tmp_path / "imported").read_text()

    assert replayed() == ({"strings": "same", "main": "same", "validator": "skipped"}, "")
    assert replayed("--schema", "app:Part") == ({"strings": "same", "main": "same", "validator": "same"}, "!")


def test_replay_of_nothing_does_not_pass(cli):
    assert "holds no fixtures" in cli("replay", ".", status=2)


FIXES = """
import parsewatch as pw
def parse(text):
    return pw.read(text, key="items").items
def ask(prompt, **params):
    return '```json\\n{"items": [1]}\\n```'
def ask_and_parse(prompt, **params):
    return parse(ask(prompt))
"""


@pytest.mark.parametrize(
    ("options", "status", "verdicts"),
    [
        ("", 1, ["readable", "same"]),
        ("--parser app:parse", 1, ["fixed", "same"]),
        ("--call app:ask", 1, ["readable", "fixed"]),
        ("--call app:ask --parser app:parse", 0, ["fixed", "fixed"]),
        ("--call app:ask_and_parse", 0, ["fixed", "fixed"]),
    ],
)
def test_strict_replay_passes_only_once_the_parser_and_the_token_cap_are_both_mended(
    options, status, verdicts, tmp_path
):
    pw.configure(capture=tmp_path / "fixtures")
    parse = pw.watch("step", answer_arg="text", key="items")(lambda text: json.loads(text))
    with suppress(ValueError), pw.watch("step") as call:
        call.attach(prompt="a")
        parse(f"```json\n{GOOD}\n```")
    with pw.watch("step") as call:
        call.attach(prompt="b")
        pw.read(chat(CUT, "length"), key="items")
    script(tmp_path, FIXES)
    command = [*PARSEWATCH, "replay", "fixtures", "--strict", "--json", *options.split()]
    replayed = json.loads(finish(command, cwd=tmp_path, status=status).stdout)["fixtures"]
    assert [each["verdict"] for each in replayed] == verdicts


def test_a_call_that_cannot_take_the_prompt_is_bad_input(tmp_path):
    pw.configure(capture=tmp_path / "fixtures")
    extract(CUT)
    done = finish([*PARSEWATCH, "replay", "fixtures", "--call", "builtins:len"], cwd=tmp_path, status=2)
    assert done.stderr.startswith("Error: the call must take (prompt, **params)")
