"""A fake provider on loopback, which the real SDKs talk to."""

import gzip
import json
import time
from itertools import cycle
from types import SimpleNamespace

import anthropic
import openai
import pytest
from support.processes import http_server

import parsewatch as pw


@pytest.fixture
def provider():
    """Its `replies(...)` repeat: a body, a list of events, an HTTP status, seconds to hang, or a function."""
    state = SimpleNamespace(script=None, requests=0)

    def respond(handler, body):
        state.requests += 1
        reply = next(state.script)
        if callable(reply):
            reply(handler)
        elif isinstance(reply, float):
            time.sleep(reply)
        elif isinstance(reply, int):
            handler.reply({"error": {"message": "no"}}, reply, retry_after_ms="1")
        elif isinstance(reply, list):
            handler.reply(b"".join(map(event, reply)), content_type="text/event-stream")
        else:
            handler.reply(gzip.compress(json.dumps(reply).encode()), content_encoding="gzip")

    def event(data):
        return (
            f"event: {data['type']}\n" if "type" in data else ""
        ).encode() + f"data: {json.dumps(data)}\n\n".encode()

    with http_server(respond) as url:
        state.url, state.event = url, event
        state.replies = lambda *replies: setattr(state, "script", cycle(replies))
        state.openai = lambda **options: openai.OpenAI(
            base_url=url, api_key="none", http_client=pw.instrument(openai.DefaultHttpxClient()), **options
        )
        state.async_openai = lambda: openai.AsyncOpenAI(
            base_url=url, api_key="none", http_client=pw.instrument(openai.DefaultAsyncHttpxClient())
        )
        state.anthropic = lambda: anthropic.Anthropic(
            base_url=url, api_key="none", http_client=pw.instrument(anthropic.DefaultHttpxClient())
        )
        yield state
