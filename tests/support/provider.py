"""A provider on loopback that answers what the prompt tells it to, and programs that run against it under `run`.

A prompt is `REPLY` or `REPLY: anything`, where REPLY is a key of `REPLIES`.
"""

import base64
import json
import struct
import time
import zlib
from contextlib import contextmanager, suppress

from support.answers import CUT, GOOD, PROSE, chat, chat_chunks, message, message_events
from support.metrics import Metrics
from support.processes import PARSEWATCH, finish, http_server, script


def _entries(bad):
    """Three, of which those at these places have a mistyped quantity."""
    names = ("the long anchor bolt", "a spring washer", "one castle nut")
    return json.dumps(
        {"items": [{"name": name, "qty": "few" if str(at) in bad else 4} for at, name in enumerate(names)]}
    )


REPLIES = {
    "good": GOOD,
    "limit": CUT,
    "cut": CUT,
    "prose": PROSE,
    "fenced": f"Here you go:\n```json\n{GOOD}\n```",
    "comma": GOOD[:-1] + ",}",
    "misnamed": GOOD.replace("items", "things"),
    "mistyped": GOOD.replace("4", '"four"'),
    "down": "",
    "bad_last": _entries("2")[:-1] + ', "note": "That is all."}',
    **{f"bad_{place}": _entries(place) for place in ("0", "1", "2", "012", "none")},
}
# The SDKs and frameworks of these programs may reach nothing else.
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "made-up",
    "AWS_SECRET_ACCESS_KEY": "made-up",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "MISTRAL_SDK_TELEMETRY": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}
ASK = """
import json, os, httpx
URL = os.environ["PROVIDER"]
client = httpx.Client()

def body(prompt, **more):
    return {"model": "gpt-test", "messages": [{"role": "user", "content": prompt}], **more}

def ask(prompt, **more):
    response = client.post(f"{URL}/chat/completions", json=body(prompt, **more)).raise_for_status()
    return response.json()["choices"][0]["message"]["content"]
"""


@contextmanager
def provider():
    with http_server(_respond) as url:
        yield url


def run_unmodified(directory, source, *, launcher=(), status=0, **variables):
    """The counts, and the finished process. The program can import `ask`, `body` and `URL` from `asking`."""
    script(directory, ASK, "asking.py")
    counts = directory / "counts.prom"
    with provider() as url:
        command = [*PARSEWATCH, "run", "--quiet", "--textfile", counts, "--", *launcher, *script(directory, source)]
        done = finish(command, cwd=directory, status=status, PROVIDER=url, **OFFLINE, **variables)
    return Metrics(counts.read_text), done


def _respond(handler, body):
    request = json.loads(body)
    content = request["messages"][-1]["content"]
    kind = (content if isinstance(content, str) else content[0]["text"]).partition(":")[0]
    text, is_limit = REPLIES[kind], kind == "limit"
    stop = "max_tokens" if is_limit else "end_turn"
    if kind == "down":
        handler.reply({"error": {"message": "down"}, "message": "down"}, 500, retry_after_ms="1")
    elif handler.path.endswith("/chat/completions"):
        reason = "length" if is_limit else "stop"
        _send(handler, chat_chunks(text, reason) if request.get("stream") else chat(text, reason))
    elif handler.path.endswith(("/messages", "/invoke")):
        _send(handler, message_events(text, stop) if request.get("stream") else message(text, stop))
    elif handler.path.endswith("/converse"):
        _send(handler, {"output": {"message": {"role": "assistant", "content": [{"text": text}]}}, "stopReason": stop})
    elif handler.path.endswith("/converse-stream"):
        deltas = [("contentBlockDelta", {"delta": {"text": text}, "contentBlockIndex": 0})]
        _send_frames(handler, [("messageStart", {"role": "assistant"}), *deltas, ("messageStop", {"stopReason": stop})])
    else:
        encoded = (base64.b64encode(json.dumps(event).encode()).decode() for event in message_events(text, stop))
        _send_frames(handler, [("chunk", {"bytes": each}) for each in encoded])


def _send(handler, reply):
    if isinstance(reply, dict):
        body = json.dumps(reply).encode()
        return handler.reply(body, content_length=str(len(body)))
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in reply)
    events = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, reply, strict=True))
    if not handler.path.startswith("/slow"):
        return handler.reply(events.encode(), content_type="text/event-stream")
    handler.reply(content_type="text/event-stream")
    with suppress(ConnectionError):
        for line in events.encode().splitlines(keepends=True):
            handler.wfile.write(line)
            time.sleep(0.005)


def _send_frames(handler, events):
    """Amazon's binary event stream."""
    body = b""
    for kind, event in events:
        fields = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
        headers = b"".join(
            struct.pack(f"!B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
            for name, value in fields.items()
        )
        payload = json.dumps(event).encode()
        prelude = struct.pack("!II", 16 + len(headers) + len(payload), len(headers))
        frame = prelude + struct.pack("!I", zlib.crc32(prelude)) + headers + payload
        body += frame + struct.pack("!I", zlib.crc32(frame))
    handler.reply(body, content_type="application/vnd.amazon.eventstream")
