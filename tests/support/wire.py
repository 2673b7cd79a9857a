"""Instrumented httpx clients on which each request says what it will be answered with."""

import asyncio
import json

import httpx

import parsewatch as pw
from support.answers import chat

URL = "http://127.0.0.1/v1/chat/completions"


def _respond(request):
    """The reply is a text, a response's body, a list of events, an HTTP status, an exception or a function."""
    reply = request.extensions["reply"]
    reply = reply() if callable(reply) else reply
    if isinstance(reply, BaseException):
        raise reply
    if isinstance(reply, httpx.Response):
        return reply
    if isinstance(reply, int):
        return httpx.Response(reply, json={"error": {"message": "no"}})
    if isinstance(reply, list):
        events = (f"data: {json.dumps(event)}\n\n".encode() for event in reply)
        return httpx.Response(200, content=events, headers={"content-type": "text/event-stream"})
    return httpx.Response(200, json=chat(reply) if isinstance(reply, str) else reply)


async def _respond_later(request):
    await request.extensions["wait"]()
    return _respond(request)


client = pw.instrument(httpx.Client(transport=httpx.MockTransport(_respond)))
async_client = pw.instrument(httpx.AsyncClient(transport=httpx.MockTransport(_respond_later)))


def body(prompt, **more):
    turns = [prompt] if isinstance(prompt, str) else prompt
    messages = [{"role": ("user", "assistant")[place % 2], "content": turn} for place, turn in enumerate(turns)]
    return {"model": "gpt-test", "messages": messages, **more}


def post(reply, prompt="hi", url=URL, **more):
    return client.post(url, json=body(prompt, **more), extensions={"reply": reply})


def stream(events, prompt="hi", **more):
    return client.stream("POST", URL, json=body(prompt, stream=True, **more), extensions={"reply": events})


def text_of(response):
    return response.raise_for_status().json()["choices"][0]["message"]["content"]


def ask(reply, prompt="hi", **more):
    return text_of(post(reply, prompt, **more))


async def ask_async(reply, prompt="hi", after=0.001):
    """`after` is seconds, or a coroutine function to wait for."""
    wait = after if callable(after) else lambda: asyncio.sleep(after)
    return text_of(await async_client.post(URL, json=body(prompt), extensions={"reply": reply, "wait": wait}))
