"""Each library that `run` patches, in a program that has never heard of parsewatch."""

import sys
from pathlib import Path

import pytest
from support.provider import run_unmodified

# Each way of asking is a function that returns the answer's text, and so a step.
DRIVE = """
import asyncio, inspect
for way in [each for name, each in list(globals().items()) if name.startswith("by_")]:
    for prompt in ("good", "limit", "down"):
        try:
            text = way(f"{prompt}: {way.__name__}")
            text = asyncio.run(text) if inspect.iscoroutine(text) else text
        except Exception:
            if prompt != "down":
                raise
        else:
            assert text.startswith('{"items": [{"name": "bolt", "qty": 4}'), text
    print(getattr(way, "step", way.__name__))
"""
COMMON = """
import json
from asking import URL, body
CHAT, JSON = f"{URL}/chat/completions", {"response_format": {"type": "json_object"}}

def whole(data):
    return data["choices"][0]["message"]["content"]

def joined(lines):
    events = [json.loads(line[6:]) for line in lines if line.strip()]
    return "".join(event["choices"][0]["delta"].get("content", "") for event in events)
"""
HTTPX = """
def by_post(prompt):
    return whole(httpx.post(CHAT, json=body(prompt, **JSON)).json())

def by_stream(prompt):
    with httpx.stream("POST", CHAT, json=body(prompt, stream=True, **JSON)) as response:
        return joined(response.raise_for_status().iter_lines())

async def by_async_post(prompt):
    async with httpx.AsyncClient() as client:
        return whole((await client.post(CHAT, json=body(prompt, **JSON))).json())

async def by_async_stream(prompt):
    async with httpx.AsyncClient().stream("POST", CHAT, json=body(prompt, stream=True, **JSON)) as response:
        return joined([line async for line in response.raise_for_status().aiter_lines()])
"""
REQUESTS = """
import requests

def by_post(prompt):
    return whole(requests.post(CHAT, json=body(prompt, **JSON)).json())

def by_text_body(prompt):
    return whole(requests.Session().post(CHAT, data=json.dumps(body(prompt, **JSON)), stream=True).json())

def by_stream(prompt):
    with requests.post(CHAT, json=body(prompt, stream=True, **JSON), stream=True) as response:
        return joined(response.iter_lines(decode_unicode=True))
"""
AIOHTTP = """
import aiohttp

async def by_post(prompt):
    async with aiohttp.ClientSession() as session, session.post(CHAT, json=body(prompt, **JSON)) as response:
        return whole(await response.json())

async def by_base_url(prompt):
    async with aiohttp.ClientSession(URL) as session:
        return whole(await (await session.post("/chat/completions", data=json.dumps(body(prompt, **JSON)))).json())

async def by_lines(prompt):
    async with aiohttp.request("POST", CHAT, json=body(prompt, stream=True, **JSON)) as response:
        return joined([line async for line in response.content])

async def by_pieces(prompt):
    async with aiohttp.request("POST", CHAT, json=body(prompt, stream=True, **JSON)) as response:
        return joined(b"".join([piece async for piece in response.content.iter_chunked(50)]).splitlines())
"""
BOTOCORE = """
import boto3, botocore.config
config = botocore.config.Config(retries={"total_max_attempts": 1})
bedrock = boto3.client("bedrock-runtime", endpoint_url=URL, region_name="us-east-1", config=config)

def turns(prompt):
    return {"modelId": "claude-test", "messages": [{"role": "user", "content": [{"text": prompt}]}]}

def native(prompt):
    asked = {"anthropic_version": "bedrock-2023-05-31", "messages": body(prompt)["messages"]}
    return {"modelId": "claude-test", "body": json.dumps(asked)}

def parsed(text):
    return json.loads(text) and text if text.endswith("}") else text

def by_converse(prompt):
    return parsed(bedrock.converse(**turns(prompt))["output"]["message"]["content"][0]["text"])

def by_converse_stream(prompt):
    events = bedrock.converse_stream(**turns(prompt))["stream"]
    return parsed("".join(each["delta"]["text"] for event in events if (each := event.get("contentBlockDelta"))))

def by_invoke(prompt):
    return parsed(json.load(bedrock.invoke_model(**native(prompt))["body"])["content"][0]["text"])

def by_invoke_in_a_block(prompt):
    with bedrock.invoke_model(**native(prompt))["body"] as answer:
        return parsed(json.loads(answer.read())["content"][0]["text"])

def by_invoke_stream(prompt):
    events = bedrock.invoke_model_with_response_stream(**native(prompt))["body"]
    return parsed("".join(json.loads(event["chunk"]["bytes"]).get("delta", {}).get("text", "") for event in events))
"""
SDKS = """
import anthropic, openai
OPENAI = {"base_url": URL, "api_key": "none", "max_retries": 1}

def by_openai(prompt):
    return openai.OpenAI(**OPENAI).chat.completions.create(**body(prompt), **JSON).choices[0].message.content

async def by_openai_stream(prompt):
    async with openai.AsyncOpenAI(**OPENAI) as client:
        chunks = await client.chat.completions.create(**body(prompt), **JSON, stream=True)
        return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])

def by_anthropic_stream(prompt):
    schema = {"format": {"type": "json_schema", "schema": {"type": "object", "properties": {"items": {}}}}}
    with anthropic.Anthropic(**OPENAI).messages.stream(**body(prompt), max_tokens=9, output_config=schema) as stream:
        return "".join(stream.text_stream)
"""
DSPY = """
import dspy
dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)
lm = dspy.LM("openai/gpt-test", "chat", api_base=URL, api_key="none", num_retries=0, **JSON)

def by_call(prompt):
    return lm(prompt)[0]

async def by_async_call(prompt):
    return (await lm.acall(prompt))[0]

class Streaming(dspy.Module):
    def forward(self, prompt):
        return dspy.Prediction(text=lm(prompt)[0])

async def by_stream(prompt):
    *chunks, prediction = [each async for each in dspy.streamify(Streaming())(prompt=prompt)]
    assert chunks
    return prediction.text

by_stream.step = "Streaming.forward" if hasattr(by_stream.__code__, "co_qualname") else "forward"
"""
ONE_THROUGH_ANOTHER = """
import aiohttp, httpx, requests
import parsewatch as pw

class OverRequests(httpx.BaseTransport):
    def handle_request(self, request):
        response = requests.post(str(request.url), data=request.content)
        return httpx.Response(response.status_code, json=response.json())

class OverAiohttp(httpx.AsyncBaseTransport):
    async def handle_async_request(self, request):
        async with aiohttp.request("POST", str(request.url), data=request.content) as response:
            return httpx.Response(response.status, json=await response.json())

def by_requests(prompt):
    return whole(httpx.Client(transport=OverRequests()).post(CHAT, json=body(prompt, **JSON)).json())

async def by_aiohttp(prompt):
    return whole((await httpx.AsyncClient(transport=OverAiohttp()).post(CHAT, json=body(prompt, **JSON))).json())

def by_hand_too(prompt):
    pw.instrument()
    return whole(pw.instrument(httpx.Client()).post(CHAT, json=body(prompt, **JSON)).json())
"""
PROGRAMS = {
    "httpx": "import httpx\n" + HTTPX,
    "httpx2": "import httpx2 as httpx\n" + HTTPX,
    "requests": REQUESTS,
    "aiohttp": AIOHTTP,
    "aiohttp that raises": AIOHTTP.replace("(URL)", "(URL, raise_for_status=True)"),
    "botocore": BOTOCORE,
    "sdks": SDKS,
    "dspy": DSPY,
    "one through another": ONE_THROUGH_ANOTHER,
}


def assert_each_way_is_counted_once(metrics, done):
    ways = done.stdout.split()
    assert len(ways) >= 2
    counted = {step: metrics.outcomes(step=step) for step in metrics.by("answers_total", "step")}
    assert counted == {f"app.{way}": {"ok": 1, "truncated": 1, "provider_error": 1} for way in ways}
    assert (metrics.unreadable(), metrics.problems()) == ({"false": 2 * len(ways)}, set())


@pytest.mark.parametrize("library", PROGRAMS)
def test_every_way_of_asking_is_counted_once_and_gets_its_answer(library, tmp_path):
    assert_each_way_is_counted_once(*run_unmodified(tmp_path, COMMON + PROGRAMS[library] + DRIVE))


TRACED = """
import atexit
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
spans = InMemorySpanExporter()
atexit.register(lambda: open("traced", "w").write(str(len(spans.get_finished_spans()))))
"""
OPENTELEMETRY = f"""{TRACED}
from opentelemetry.instrumentation import aiohttp_client, httpx as traced_httpx, requests as traced_requests
trace.set_tracer_provider(TracerProvider())
trace.get_tracer_provider().add_span_processor(export.SimpleSpanProcessor(spans))
traced_httpx.HTTPXClientInstrumentor().instrument()
traced_requests.RequestsInstrumentor().instrument()
aiohttp_client.AioHttpClientInstrumentor().instrument()
"""
SENTRY = """
import atexit, sentry_sdk
from sentry_sdk.integrations.aiohttp import AioHttpIntegration
from sentry_sdk.integrations.httpx import HttpxIntegration
crumbs = []
atexit.register(lambda: open("traced", "w").write(str(len(crumbs))))
sentry_sdk.init(
    dsn="",
    auto_enabling_integrations=False,
    integrations=[HttpxIntegration(), AioHttpIntegration()],
    before_breadcrumb=lambda crumb, hint: crumbs.append(crumb) if crumb["type"] == "http" else None,
)
"""


@pytest.mark.parametrize("library", ["httpx", "requests", "aiohttp"])
@pytest.mark.parametrize("tracer", [OPENTELEMETRY, SENTRY], ids=["opentelemetry", "sentry"])
def test_a_tracer_of_the_same_client_sees_every_request_too(tracer, library, tmp_path):
    metrics, done = run_unmodified(tmp_path, tracer + COMMON + PROGRAMS[library] + DRIVE)
    assert_each_way_is_counted_once(metrics, done)
    assert int((tmp_path / "traced").read_text()) == 3 * len(done.stdout.split())


def test_opentelemetrys_own_launcher_and_ours_both_work(tmp_path):
    launcher = [Path(sys.executable).with_name("opentelemetry-instrument")]
    source = TRACED + "trace.set_tracer_provider(TracerProvider())\n"
    source += "trace.get_tracer_provider().add_span_processor(export.SimpleSpanProcessor(spans))\n"
    metrics, done = run_unmodified(tmp_path, source + COMMON + REQUESTS + DRIVE, launcher=launcher)
    assert_each_way_is_counted_once(metrics, done)
    assert (tmp_path / "traced").read_text() == "9"
