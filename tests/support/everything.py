"""Traffic that touches every metric in the catalogue."""

import httpx

import parsewatch as pw
from support.answers import CUT, GOOD, INVALID, chat, read
from support.wire import ask


def record_everything():
    client = pw.instrument(httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json=chat(CUT)))))
    with pw.watch("all", expect_speak=(0.1, 0.5), expect_items=1, max_attempts=1, max_silence=60, prompt_version=2):
        read(client.post("http://127.0.0.1/chat/completions").json())
        read(INVALID)
        pw.spoke(True)
        pw.spoke("bad input")
        pw.rules({'a "quoted"\\rule': True})
        pw.distances([0.8 + rank / 50 for rank in range(10)])
        pw.kept("filter", 3, 2, expect=(0.5, 1))
        pw.display({"a": 1})
    with pw.watch("all"):
        pw.skip()
    pw.watch("all")(lambda text: [])(pw.watch("all", key="items")(ask)(GOOD))


if __name__ == "__main__":
    record_everything()
