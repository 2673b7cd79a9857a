import json
import re
import uuid

import pytest
from support.answers import chat, chat_chunks, tool_calls
from support.processes import ROOT, http_server

pytestmark = pytest.mark.xdist_group("sdks")
REPORT = '{"title": "t", "risks": ["late"]}'


def respond(handler, body):
    asked, unique = json.loads(body), {"id": uuid.uuid4().hex}
    if asked.get("stream"):
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chat_chunks(REPORT))
        handler.reply(events.encode(), content_type="text/event-stream")
    elif tools := asked.get("tools"):
        handler.reply(chat(None, "tool_calls", tool_calls=tool_calls(REPORT, tools[0]["function"]["name"])) | unique)
    else:
        handler.reply(chat(REPORT) | unique)


def test_the_examples_run_and_count_each_answer_once(metrics, monkeypatch):
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/integrations.md").read_text(), re.S | re.M)
    with http_server(respond) as url:
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(name, url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        exec("\n".join(examples), {"__name__": __name__})
    assert (metrics.outcomes(step="report"), metrics.results()) == ({"ok": 7}, {"clean": 7})
