"""Whatever is sent or comes back reaches the application untouched, and gets an outcome or is ignored."""

import asyncio
import gzip
import itertools
import json
import pickle
import tracemalloc
from unittest import mock

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.answers import CUT, GOOD, chat, chat_chunks
from support.metrics import fresh_metrics
from support.wire import URL, async_client, body, client, post

import parsewatch as pw
from parsewatch._reading import bodies, streams

EVENTS = {"content-type": "text/event-stream"}


def events(chunks):
    return "".join(f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\n" for chunk in chunks).encode()


def streamed(parts, headers=EVENTS, status=200):
    reply = httpx.Response(status, content=iter(parts), headers=headers)
    return client.stream("POST", URL, json=body("hi"), extensions={"reply": reply})


@pytest.mark.parametrize(
    ("status", "content", "outcome"),
    [
        (200, b"<html>Sign in</html>", "provider_error"),
        (200, b"", "provider_error"),
        (200, b": keep-alive\n\n", "provider_error"),
        (200, b'{"detail": "busy"}', "provider_error"),
        (200, b'{"error": {"code": 504, "message": "slow"}}', "timeout"),
        (200, b"\xff\xfe\x00" * 9, "provider_error"),
        (200, b"[" * 100_000, "provider_error"),
        (200, json.dumps(chat(GOOD))[:-9].encode(), "provider_error"),
        (200, json.dumps(chat(GOOD) | {"logprob": float("-inf"), "note": "\ud800"}).encode(), "ok"),
        (200, b"\xef\xbb\xbf" + json.dumps(chat(GOOD)).encode(), "ok"),
        (200, events(chat_chunks(GOOD)), "ok"),
        (200, json.dumps(chat(GOOD) | {"choices": []}).encode(), "empty_response"),
        (302, b"", "provider_error"),
        (400, b'{"error": {"code": "content_filter"}}', "filtered"),
        (408, b"", "timeout"),
    ],
    ids=lambda value: repr(value)[:24],
)
@pytest.mark.parametrize("is_streamed", [True, False])
def test_every_response_to_a_model_request_gets_an_outcome(status, content, outcome, is_streamed, metrics):
    with pw.watch("step", key="items"):
        if is_streamed:
            with streamed([content], {}, status) as response:
                response.read()
        else:
            response = post(httpx.Response(status, content=content))
    assert (response.content, metrics.outcomes(), metrics.problems()) == (content, {outcome: 1}, set())


WORDS = """
    model messages input contents prompt system role content text parts type object chat.completion response message
    choices candidates index delta finish_reason stop length tools tool_choice tool_calls function name arguments
    parameters required response_format json_schema schema properties items anyOf $ref # error code assistant output
    """
words = st.sampled_from(WORDS.split())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words | st.sampled_from([GOOD, CUT, "", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


def spoil(data, draw):
    """The same data, with one value somewhere in it replaced by anything."""
    if not isinstance(data, dict | list) or not data or draw(st.integers(0, 5)) == 0:
        return draw(values)
    key = draw(st.sampled_from(list(data) if isinstance(data, dict) else range(len(data))))
    data = data.copy()
    data[key] = spoil(data[key], draw)
    return data


SCHEMA = {"type": "object", "properties": {"items": {"anyOf": [{"type": "array", "items": {"$ref": "#"}}]}}}
REQUESTS = [
    body("hi", response_format={"type": "json_schema", "json_schema": {"schema": SCHEMA | {"required": ["items"]}}}),
    body(["hi", "{"], tools=[{"function": {"name": "extract", "parameters": SCHEMA}}], tool_choice="required"),
]


@given(st.data(), st.sampled_from(REQUESTS), st.sampled_from([chat(GOOD), chat_chunks("[1]", tool="extract")]))
def test_no_request_or_response_is_a_fault_of_ours(data, request, reply):
    metrics = fresh_metrics()
    sent, reply = json.dumps(spoil(request, data.draw)).encode(), spoil(reply, data.draw)
    is_stream = isinstance(reply, list)
    content = "".join(f"data: {json.dumps(each)}\n\n" for each in reply) if is_stream else json.dumps(reply)
    with pw.watch("step"):
        for _ in range(2):
            response = httpx.Response(200, content=content, headers=EVENTS if is_stream else {})
            assert client.post(URL, content=sent, extensions={"reply": response}).text == content
    assert (metrics.total("answers_total") <= 2, metrics.problems()) == (True, set())


@given(st.integers(1, 40), st.booleans())
def test_a_stream_may_be_split_anywhere_and_compressed(size, is_compressed):
    metrics = fresh_metrics()
    content = events(chat_chunks('{"items": ["naïve 螺栓"]}'))
    raw, headers = (gzip.compress(content), {"content-encoding": "gzip"}) if is_compressed else (content, {})
    parts = [raw[start : start + size] for start in range(0, len(raw), size)]
    with pw.watch("step", key="items"), streamed(parts, EVENTS | headers) as response:
        assert b"".join(response.iter_bytes()) == content
    assert (metrics.outcomes(), pickle.loads(pickle.dumps(response)).status_code) == ({"ok": 1}, 200)


@pytest.mark.parametrize(
    ("part", "outcomes"),
    [
        (events(chat_chunks("x" * 7)[1:2]).replace(b"x" * 7, b"x" * 2**16), {"oversized": 1}),
        (b"x" * 2**16, {"oversized": 1}),
        (b": ping\n" * 9000, {}),
    ],
    ids=["answer", "line", "comments"],
)
def test_an_endless_stream_takes_bounded_memory(part, outcomes, monkeypatch, metrics):
    monkeypatch.setattr(streams, "MAX_BYTES", 2**18)
    monkeypatch.setattr(bodies, "MAX_BODY_BYTES", 2**18)
    tracemalloc.start()
    try:
        with pw.watch("step"), streamed(itertools.repeat(part)) as response:
            assert sum(map(len, itertools.islice(response.iter_raw(), 60))) == 60 * len(part)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (metrics.outcomes(), peak < 2 * 2**20) == (outcomes, True)


def test_a_response_that_was_never_read_can_be_pickled():
    with streamed([b"unread"]) as response:
        pass
    with pytest.raises(httpx.StreamClosed):
        pickle.loads(pickle.dumps(response)).read()


def test_a_streamed_request_body_is_not_consumed(metrics):
    with pw.watch("step", key="items"):
        response = client.post(URL, content=iter([b'{"messages"', b": []}"]), extensions={"reply": GOOD})
    assert (response.request.content, metrics.outcomes()) == (b'{"messages": []}', {"ok": 1})


def test_on_an_unknown_path_only_a_completion_counts(metrics):
    with pw.watch("step", key="items"):
        for reply in (chat(CUT), 500, {"role": "assistant", "content": "from a chat service"}):
            post(reply, url="http://127.0.0.1/gateway")
    assert (metrics.outcomes(), metrics.total("requests_total")) == ({"unbalanced_json": 1}, 3)


def test_the_same_exception_comes_out_of_send_and_out_of_a_stream(metrics):
    error = httpx.ReadError("gone")

    async def parts():
        yield events(chat_chunks(GOOD)[:2])
        raise error

    async def listen():
        extensions = {"reply": httpx.Response(200, content=parts(), headers=EVENTS), "wait": lambda: asyncio.sleep(0)}
        async with async_client.stream("POST", URL, json=body("hi"), extensions=extensions) as response:
            return [line async for line in response.aiter_lines()]

    for application in (lambda: post(error), lambda: asyncio.run(listen())):
        with pytest.raises(httpx.ReadError) as caught:
            pw.watch("step")(application)()
        assert (caught.value, caught.value.__context__) == (error, None)
    assert metrics.outcomes() == {"provider_error": 2}


def test_a_later_patch_of_the_class_still_takes_effect(metrics):
    with mock.patch.object(httpx.Client, "send", return_value=httpx.Response(200, json=chat(GOOD))), pw.watch("step"):
        assert post(500).status_code == 200
    assert metrics.outcomes() == {"unverified": 1}


@pytest.mark.parametrize(("text", "key", "outcome"), [("Thank you for", None, "truncated"), (GOOD, "items", "ok")])
def test_an_end_mark_with_no_stop_reason_does_not_show_that_free_text_is_whole(text, key, outcome, metrics):
    events = "".join(f"data: {each}\n\n" for each in [*map(json.dumps, chat_chunks(text, None)), "[DONE]"])
    with pw.watch("step", key=key):
        post(httpx.Response(200, text=events, headers={"content-type": "text/event-stream"}))
    assert metrics.outcomes() == {outcome: 1}
