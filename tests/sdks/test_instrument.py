"""The HTTP hooks beside the verbs, on the real SDKs."""

import asyncio
import json
import threading
from contextlib import suppress
from itertools import takewhile

import anthropic
import httpx
import ollama
import openai
import pytest
from google.genai import types as gemini
from support.answers import CUT, GOOD, PROSE, Item, chat, chat_chunks, message, message_events, read, response

import parsewatch as pw

pytestmark = pytest.mark.xdist_group("sdks")
ASK = {"model": "gpt-test", "messages": [{"role": "user", "content": "hi"}]}


def text_of(client):
    return client.chat.completions.create(**ASK).choices[0].message.content


def test_sdk_objects_are_read(provider):
    provider.replies(chat(GOOD), response(GOOD), message(GOOD))
    part = gemini.Part(text=CUT)
    answers = [
        provider.openai().chat.completions.create(**ASK),
        provider.openai().responses.create(model="m", input="hi"),
        provider.anthropic().messages.create(**ASK, max_tokens=9),
        ollama.ChatResponse(
            model="llama", done=True, done_reason="stop", message={"role": "assistant", "content": GOOD}
        ),
        gemini.GenerateContentResponse(candidates=[{"content": {"parts": [part]}, "finish_reason": "MAX_TOKENS"}]),
    ]
    for form in (answers, [answer.model_dump() for answer in answers]):
        assert [read(answer).outcome for answer in form] == ["ok"] * 4 + ["truncated"]
    assert len(read(answers[2].content).items) == 2


def test_an_answer_that_read_takes_is_counted_once_and_keeps_its_stop_reason(provider, metrics):
    provider.replies(chat(CUT, "length"), chat(GOOD), chat(PROSE))
    with pw.watch("step", key="items"):
        texts = [text_of(provider.openai()) for _ in range(3)]
        assert [read(text).outcome for text in texts[:2]] == ["truncated", "ok"]
    assert metrics.outcomes(model="gpt-test") == metrics.outcomes() == {"truncated": 1, "ok": 1, "no_json_found": 1}


def test_nested_calls_do_not_count_an_answer_twice(provider, metrics):
    provider.replies(chat(GOOD))
    ask, parse = pw.watch("ask")(text_of), pw.watch("parse", answer_arg="text", key="items")(lambda text: [1])
    with pw.watch("outer"):
        read(ask(provider.openai()))
    with pw.watch("outer"):
        pw.watch("inner")(read)(text_of(provider.openai()))
    with pw.watch("outer"):
        parse(text_of(provider.openai()))
    assert metrics.by("answers_total", "step") == {"ask": 1, "inner": 1, "parse": 1}


def test_a_swallowed_error_about_a_completion_replaces_it(provider, metrics):
    provider.replies(chat(PROSE))
    with pw.watch("step"):
        try:
            json.loads(text_of(provider.openai()))
        except ValueError as error:
            pw.swallowed(error)
    assert metrics.outcomes() == {"no_json_found": 1}


def test_with_no_shape_only_the_stop_reason_is_judged(provider, metrics):
    provider.replies(chat(PROSE), chat(PROSE, "length"))
    for _ in range(2):
        pw.watch("step")(text_of)(provider.openai())
    assert metrics.outcomes() == {"unverified": 1, "truncated": 1}


def test_retried_errors_are_requests_and_a_last_one_that_is_swallowed_is_not_missed(provider, metrics):
    provider.replies(500, 429, chat(GOOD), 500, 500, 500)
    for _ in range(2):
        with pw.watch("step", key="items"), suppress(openai.APIError):
            text_of(provider.openai())
    assert (metrics.total("requests_total"), metrics.outcomes()) == (6, {"ok": 1, "provider_error": 1})


def test_each_failed_request_of_a_fan_out_is_lost_but_a_fallback_is_a_retry(provider, metrics):
    provider.replies(500, 500, 500, chat(GOOD))
    with pw.watch("step", key="items"):
        for chunk, model in [("a", "big"), ("b", "big"), ("c", "big"), ("c", "small")]:
            with suppress(openai.APIError):
                provider.openai(max_retries=0).chat.completions.create(
                    model=model, messages=[{"role": "user", "content": chunk}]
                )
    assert (metrics.outcomes(), metrics.results()) == ({"provider_error": 2, "ok": 1}, {"degraded": 1})


@pytest.mark.parametrize("reports", [False, True])
def test_a_stream_that_dies_half_way_is_counted_once(reports, provider, metrics):
    def stall(handler):
        handler.reply(provider.event(chat_chunks(GOOD)[1]), content_type="text/event-stream")
        threading.Event().wait(3)

    provider.replies(stall)
    with pw.watch("step", key="items"):
        try:
            list(provider.openai(timeout=1).chat.completions.create(**ASK, stream=True))
        except Exception as error:
            reports and pw.swallowed(error)
    assert metrics.outcomes() == {"timeout": 1}


def test_a_request_still_in_flight_when_its_call_ends_has_not_failed(provider, metrics):
    arrived, release = threading.Event(), threading.Event()
    provider.replies(lambda handler: [arrived.set(), release.wait(20), handler.reply(chat(GOOD))])

    async def main():
        with pw.watch("step", key="items"):
            task = asyncio.create_task(provider.async_openai().chat.completions.create(**ASK))
            await asyncio.to_thread(arrived.wait, 20)
        release.set()
        await task

    asyncio.run(main())
    assert metrics.outcomes() == {"ok": 1}


def test_async_requests_that_failed_and_were_swallowed_are_lost(provider, metrics):
    provider.replies(400)

    async def ask(content):
        with suppress(openai.APIError):
            await provider.async_openai().chat.completions.create(
                model="m", messages=[{"role": "user", "content": content}]
            )

    async def main():
        with pw.watch("step", key="items"):
            await asyncio.gather(ask("a"), ask("b"))
            await ask("c")

    asyncio.run(main())
    assert metrics.outcomes() == {"provider_error": 3}


def test_other_responses_are_not_answers(provider, metrics):
    provider.replies(
        {"object": "list", "model": "e", "data": [{"embedding": [0.5], "index": 0}]},
        {"input_tokens": 3},
        response(GOOD),
    )
    with pw.watch("step", key="items"):
        provider.openai().embeddings.create(model="e", input="hi")
        provider.anthropic().messages.count_tokens(**ASK)
        provider.openai().responses.retrieve("r1")
    assert (metrics.total("requests_total"), metrics.outcomes()) == (3, {})


def test_a_failed_embedding_is_no_lost_answer(provider, metrics):
    provider.replies(chat(GOOD), 400)
    with pytest.raises(openai.APIError), pw.watch("step", key="items"):
        provider.openai().embeddings.create(model="e", input=text_of(provider.openai()))
    assert metrics.outcomes() == {"ok": 1}


def test_a_stream_is_neither_delayed_nor_counted_twice(provider, metrics):
    first_arrived, chunks = threading.Event(), chat_chunks(GOOD)

    def slowly(handler):
        handler.reply(provider.event(chunks[0]), content_type="text/event-stream")
        if first_arrived.wait(20):
            handler.wfile.write(b"".join(map(provider.event, chunks[1:])) + b"data: [DONE]\n\n")

    provider.replies(slowly)
    with pw.watch("step", key="items"):
        stream = pw.read_stream(provider.openai().chat.completions.create(**ASK, stream=True), key="items", item=Item)
        assert len([first_arrived.set() for _ in stream]) == len(chunks)
    assert metrics.outcomes() == {"ok": 1}


def test_a_stream_that_is_left_early_is_no_failure(provider, metrics):
    provider.replies(message_events(GOOD))
    with pw.watch("step", key="items"):
        provider.anthropic().messages.create(**ASK, max_tokens=9, stream=True).close()
    assert (metrics.outcomes(), metrics.problems()) == ({}, set())


def test_a_stream_that_outlives_its_call_is_still_judged(provider, metrics):
    provider.replies(chat_chunks(CUT, "length"))

    @pw.watch("step", key="items")
    async def start():
        return await provider.async_openai().chat.completions.create(**ASK, stream=True)

    async def consume():
        return [chunk async for chunk in await start()]

    assert asyncio.run(consume())
    assert metrics.outcomes(step="step") == {"truncated": 1}


def test_plain_httpx_sync_and_async(provider, metrics):
    lines = [
        {"model": "llama", "done": False, "response": CUT},
        {"model": "llama", "done": True, "response": "", "done_reason": "length"},
    ]
    body = "\n".join(map(json.dumps, lines)).encode()
    provider.replies(chat(GOOD), lambda handler: handler.reply(body, content_type="application/x-ndjson"))

    async def generate():
        async with pw.instrument(httpx.AsyncClient()) as client:
            return (await client.post(f"{provider.url}/api/generate")).content

    with pw.watch("step", key="items"), pw.instrument(pw.instrument(httpx.Client())) as client:
        assert client.post(provider.url).json() == chat(GOOD)
        assert asyncio.run(generate()) == body
    assert (metrics.outcomes(), metrics.total("requests_total")) == ({"ok": 1, "truncated": 1}, 2)


def test_an_sdks_own_client_is_taken(provider, metrics):
    provider.replies(chat(CUT, "length"), chat(CUT, "length"), message(CUT, "max_tokens"), message(CUT, "max_tokens"))
    address = {"base_url": provider.url, "api_key": "none"}
    with pw.watch("step"):
        pw.instrument(openai.OpenAI(**address)).with_options(timeout=9).chat.completions.create(**ASK)
        asyncio.run(pw.instrument(openai.AsyncOpenAI(**address)).chat.completions.create(**ASK))
        pw.instrument(anthropic.Anthropic(**address)).messages.create(**ASK, max_tokens=9)
        asyncio.run(pw.instrument(anthropic.AsyncAnthropic(**address)).messages.create(**ASK, max_tokens=9))
    assert metrics.by("answers_total", "model", outcome="truncated") == {"gpt-test": 2, "claude-test": 2}
    with pytest.raises(TypeError, match="http_client="):
        pw.instrument(object())


def test_capture_takes_the_prompt_from_the_request(provider, tmp_path):
    provider.replies(chat(CUT))
    pw.configure(capture=tmp_path)
    with pw.watch("step", key="items"):
        provider.openai().chat.completions.create(**ASK, temperature=0.3)
    saved = json.loads(next(tmp_path.iterdir()).read_text())
    assert (saved["prompt"], saved["params"]) == (ASK["messages"], {"model": "gpt-test", "temperature": 0.3})


def test_a_loop_that_breaks_at_the_stop_reason_counts_once(provider, metrics):
    provider.replies(chat_chunks(GOOD))
    with pw.watch("step", key="items"):
        stream = provider.openai().chat.completions.create(**ASK, stream=True)
        read("".join(chunk.choices[0].delta.content or "" for chunk in takewhile(is_unfinished, stream)))
    stream.close()
    assert metrics.outcomes() == {"ok": 1}


def is_unfinished(chunk):
    return chunk.choices[0].finish_reason is None
