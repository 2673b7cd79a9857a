"""CPU microseconds for one call through the openai SDK, on a transport in the process: sdk_call.py WATCHER WORK

It runs in each tracer's own environment, so it imports nothing of ours unless it is to be measured.
"""

import json
import logging
import sys
import time
from itertools import pairwise

import httpx
import openai
import pydantic

ANSWER = json.dumps({"items": [{"name": f"hex bolt {number}", "qty": number} for number in range(20)]})
ENVELOPE = {"id": "c1", "created": 1, "model": "gpt-test"}
CHUNKS = 160
TOOL = {"type": "function", "function": {"name": "search", "parameters": {"type": "object", "properties": {"q": {}}}}}
ITEM = {"type": "object", "properties": {"name": {"type": "string"}, "qty": {"type": "integer"}}, "required": ["name"]}
ORDER = {"$defs": {"Item": ITEM}, "properties": {"items": {"type": "array", "items": {"$ref": "#/$defs/Item"}}}}


class Item(pydantic.BaseModel):
    name: str
    qty: int


def completion():
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    return [json.dumps({**ENVELOPE, "object": "chat.completion", "choices": [choice], "usage": usage}).encode()]


def events():
    cuts = [len(ANSWER) * place // CHUNKS for place in range(CHUNKS + 1)]
    choices = [{"delta": {"content": ANSWER[start:end]}} for start, end in pairwise(cuts)]
    choices += [{"delta": {}, "finish_reason": "stop"}]
    chunks = [{**ENVELOPE, "object": "chat.completion.chunk", "choices": [{"index": 0, **each}]} for each in choices]
    return [f"data: {json.dumps(chunk)}\n\n".encode() for chunk in chunks] + [b"data: [DONE]\n\n"]


def request(work):
    prompt = "Please send bolts. " * (11_000 if work == "long" else 10)
    messages = [{"role": "user", "content": f"List the items as JSON. {prompt}"}]
    for turn in range(49 if work == "agent" else 0):
        call = {"id": str(turn), "type": "function", "function": {"name": "search", "arguments": '{"q": "bolts"}'}}
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": prompt},
        ]
    more = {"tools": [TOOL]} if work == "agent" else {"stream": True} if work == "stream" else {}
    shape = {"type": "json_schema", "json_schema": {"name": "Order", "schema": ORDER}}
    shape = shape if work == "schema" else {"type": "json_object"}
    return {"model": "gpt-test", "messages": messages, "response_format": shape, **more}


def trace(watcher):
    """With no exporter, which is the least that a tracer can cost."""
    from opentelemetry.sdk.trace import TracerProvider

    if watcher == "OpenInference":
        from openinference.instrumentation.openai import OpenAIInstrumentor
    else:
        from opentelemetry.instrumentation.openai import OpenAIInstrumentor
    OpenAIInstrumentor().instrument(tracer_provider=TracerProvider())


def prepared(watcher, work):
    """The call, and what counts the work that was put off."""
    asked, parts = request(work), events() if work == "stream" else completion()
    headers = {"content-type": "text/event-stream" if work == "stream" else "application/json"}
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=iter(parts), headers=headers))
    if watcher.startswith("Open"):
        trace(watcher)
    client = openai.OpenAI(base_url="http://127.0.0.1", api_key="none", http_client=httpx.Client(transport=transport))
    through = iter

    def call():
        answer = client.chat.completions.create(**asked)
        if work == "stream":
            return json.loads("".join([each.choices[0].delta.content or "" for each in through(answer)]))["items"]
        items = json.loads(answer.choices[0].message.content)["items"]
        return [Item(**each) for each in items] if work == "schema" else items

    if watcher not in ("instrument", "run", "read_stream"):
        return call, int
    import parsewatch as pw

    if watcher == "instrument":
        pw.instrument(client)
    through = pw.read_stream if watcher == "read_stream" else iter
    return call if watcher == "run" else pw.watch("extract", key="items")(call), pw.flush


if __name__ == "__main__":
    logging.disable()
    call, finish = prepared(*sys.argv[1:])
    count = 40 if sys.argv[2] in ("plain", "schema") else 8
    for _ in sys.stdin:  # All contenders take turns, so that a busy moment slows each.
        call(), finish()
        started = time.process_time()
        for _ in range(count):
            call()
        finish()
        print((time.process_time() - started) / count * 1e6, flush=True)
