"""The examples of docs/unmodified.md."""

import re

from support.answers import chat
from support.metrics import Metrics
from support.processes import PARSEWATCH, ROOT, finish, http_server, script

PAGE = (ROOT / "docs/unmodified.md").read_text()
PROGRAM, WATCH = re.findall(r"^```python\n(.*?)^```", PAGE, re.S | re.M)


def run(directory, source, answer):
    with http_server(lambda handler, _: handler.reply(chat(answer))) as url:
        command = [*PARSEWATCH, "run", "--textfile", directory / "out.prom", "--", *script(directory, source)]
        return finish(command, OPENAI_BASE_URL=url, OPENAI_API_KEY="none").stderr


def test_the_program_logs_what_the_page_shows(tmp_path):
    logged = run(tmp_path, PROGRAM, '```json\n{"risks": ["late"]}\n```')
    assert logged.startswith(re.search(r"^```text\n(.*)", PAGE, re.M)[1])
    assert re.search(r"`(parser=.*?)`", PAGE)[1] in logged.split()


def test_the_one_line_shows_a_misnamed_key(tmp_path):
    source = PROGRAM.replace('["risks"]', '.get("risks", [])') + WATCH + "watched_risks('Another.')"
    run(tmp_path, source, '{"threats": ["late"]}')
    metrics = Metrics((tmp_path / "out.prom").read_text)
    assert (metrics.outcomes(step="app.risks"), metrics.outcomes(step="risks")) == ({"ok": 1}, {"missing_key": 1})
