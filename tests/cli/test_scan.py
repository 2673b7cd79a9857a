import json
import textwrap
from pathlib import Path

import pytest

HEAD = "import json, contextlib\nimport parsewatch as pw\nfrom json import loads as decode\n"


def source(body, decorator=""):
    return f"{HEAD}{decorator}\ndef f(text):\n{textwrap.indent(body, '    ')}\n"


SILENT = [
    "try: return json.loads(text)\nexcept ValueError: return []",
    "try: data = decode(text)\nexcept Exception as e:\n    log.warning(e)\n    data = {}\nreturn data",
    "try: return Item.model_validate(text)\nexcept ValidationError: return None",
    "try: return client.chat.completions.create()\nexcept Exception: pass",
    "for line in text:\n    try: out.append(json.loads(line))\n    except ValueError: continue",
    "for _ in range(3):\n    try: return llm.invoke(text)\n    except Exception as e:\n        last = e\nreturn []",
    "found = []\nwith contextlib.suppress(Exception):\n    found = json.loads(text)\nreturn found",
    "try: return pw.read(client.messages.create()).items\nexcept Exception: return []",
    "try: return json.loads(text)\nexcept ValueError as e: return {'score': -1, 'label': 'unknown', 'why': str(e)}",
    "try: return json.loads(text)\nexcept ValueError: return models.Verdict(score=0.5, kind=Kind.OTHER)",
    "try: return Verdict.model_validate_json(text)\nexcept ValueError: return Verdict.model_construct()",
]
FINE = [
    "try: return json.loads(text)\nexcept ValueError: return {'raw': text}",
    "try: return json.loads(text)\nexcept ValueError: return ParseError('no')",
    "try: return json.loads(text)\nexcept ValueError as e:\n    pw.swallowed(e)\n    return []",
    "try: return json.loads(text)\nexcept ValueError as e: raise Bad from e",
    "try: return json.loads(text)\nexcept ValueError: return text",
    "try: json.loads(text)\nexcept ValueError: return False\nreturn True",
    "try: return json.loads(text)\nexcept FileNotFoundError: return {}",
    "try: return json.loads(os.environ['LIMITS'])\nexcept ValueError: return {}",
    "try: return int(text)\nexcept ValueError: return None",
    "try: return json.loads(text)\nexcept ValueError: pass\nreturn json.loads(text[1:])",
    "for _ in range(3):\n    try: return llm.invoke(text)\n    except Exception: continue\nraise Bad",
    "try: return pw.read(text).unwrap()\nexcept pw.UnreadableAnswer: return []",
]


@pytest.mark.parametrize("body", SILENT)
def test_a_silence_is_found_with_its_line_and_fix(cli, body):
    Path("app.py").write_bytes(b"\xef\xbb\xbf" + source(body).replace("\n", "\r\n").encode())
    (finding,) = json.loads(cli("scan", ".", "--all", "--json", status=1))["findings"]
    assert source(body).splitlines()[finding["line"] - 1].lstrip().startswith(("except", "with"))
    assert "pw.swallowed(" in finding["fix"]


@pytest.mark.parametrize("code", [*map(source, FINE), source(SILENT[0], '@pw.watch(answer_arg="text")')])
def test_what_is_loud_or_reported_is_left_out(cli, code):
    Path("app.py").write_text(code)
    assert "0 place(s) in 1 file(s)" in cli("scan", "app.py", "--all")


def test_only_code_near_a_model_call_is_listed_by_default(cli):
    def silent(name, first="pass"):
        return f"def {name}(text):\n    {first}\n    try: return json.loads(text)\n    except ValueError: return []\n"

    Path("parsers.py").write_text(silent("parse") + silent("load_list"))
    Path("cache.py").write_text(silent("parse"))
    Path("app.py").write_text(
        "from parsers import parse\n"
        "def ask(prompt): return client.chat.completions.create()\n"
        "def main(): return parse(ask('a')), tidy(ask('b'))\n"
        + silent("tidy")
        + silent("direct", "text = llm.invoke(text)")
        + silent("far")
    )
    report = json.loads(cli("scan", ".", "--json", status=1))
    found = [(each["file"], each["line"]) for each in report["findings"]]
    assert (found, report["left_out"]) == ([("app.py", 7), ("app.py", 11), ("parsers.py", 4)], 3)
    assert "--all lists 1 more" in cli("scan", "cache.py")


def test_a_file_that_does_not_parse_does_not_stop_the_scan(cli):
    Path("a.py").write_text("def (")
    Path("b.py").write_text(source(SILENT[0]))
    output = cli("scan", ".", "--all", status=1)
    assert "a.py: not scanned" in output and "b.py:7: JSON parsing fails and `return []` follows" in output
    assert "No such file" in cli("scan", "nowhere", status=2)
