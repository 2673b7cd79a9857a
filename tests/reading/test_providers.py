"""Responses and streams as dicts. tests/sdks does the same with the SDKs' own objects."""

import asyncio
import json

import pytest
from pydantic import BaseModel
from support.answers import (
    CUT,
    ENTRIES,
    GOOD,
    Item,
    chat,
    chat_chunks,
    message,
    message_events,
    read,
    response,
    tool_calls,
)

import parsewatch as pw

DRAFT = '{"items": []}'
DATA = json.loads(GOOD)


def gemini(parts, reason="STOP"):
    return {"candidates": [{"content": {"parts": parts}, "finishReason": reason}], "modelVersion": "gemini-test"}


def bedrock(content, reason="end_turn"):
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": reason}


def ollama(reason="stop", **fields):
    return {"model": "llama-test", "done": True, "done_reason": reason, **fields}


def litellm(native):
    made = chat(GOOD)
    made["choices"][0]["provider_specific_fields"] = {"native_finish_reason": native}
    return made


def with_commentary():
    made = response(GOOD)
    made["output"].insert(0, {**response(DRAFT)["output"][0], "phase": "commentary"})
    return made


@pytest.mark.parametrize(
    ("answer", "model"),
    [
        (chat(GOOD, reasoning_content=DRAFT), "gpt-test"),
        (chat("Calling a tool.", "tool_calls", tool_calls=tool_calls(GOOD)), "gpt-test"),
        (chat(GOOD)["choices"][0], "unknown"),
        (chat(GOOD)["choices"][0]["message"], "unknown"),
        (with_commentary(), "gpt-test"),
        ({**response([]), "output": [{"type": "function_call", "arguments": GOOD}]}, "gpt-test"),
        (message([{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": GOOD}]), "claude-test"),
        (
            message([{"type": "server_tool_use", "input": {}}, {"type": "tool_use", "input": DATA}], "tool_use"),
            "claude-test",
        ),
        (gemini([{"text": DRAFT, "thought": True}, {"text": GOOD[:5]}, {"text": GOOD[5:]}]), "gemini-test"),
        (gemini([{"functionCall": {"name": "f", "args": DATA}}]), "gemini-test"),
        (bedrock([{"reasoningContent": {"reasoningText": {"text": DRAFT}}}, {"text": GOOD}]), "unknown"),
        (bedrock([{"toolUse": {"input": DATA}}], "tool_use"), "unknown"),
        (ollama(message={"role": "assistant", "content": GOOD, "thinking": DRAFT}), "llama-test"),
        (ollama(response=GOOD), "llama-test"),
        (litellm("end_turn"), "gpt-test"),
        ({"type": "ai", "content": [{"type": "text", "text": GOOD}], "response_metadata": {"model_name": "m"}}, "m"),
    ],
)
def test_the_answer_and_the_model_are_found(answer, model, metrics):
    assert [item.model_dump() for item in read(answer).items] == ENTRIES
    assert metrics.outcomes(model=model) == {"ok": 1}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (chat(None, "length"), "truncated"),
        (chat(None, refusal="No."), "refused"),
        (chat(None), "empty_response"),
        (chat(GOOD, function_call={"name": "", "arguments": ""}), "ok"),
        ({"error": {"message": "no", "type": "server_error"}}, "provider_error"),
        ({**gemini([{"text": GOOD}]), "promptFeedback": {"blockReason": "BLOCKED_REASON_UNSPECIFIED"}}, "ok"),
        ({**chat(None), "choices": []}, "empty_response"),
        (chat(None, "stop", tool_calls=tool_calls(CUT)), "unbalanced_json"),
        (chat(None, "tool_calls", tool_calls=tool_calls(GOOD) + tool_calls('{"parts": [1]}')), "missing_key"),
        (response(CUT, "max_output_tokens"), "truncated"),
        (response([{"type": "refusal", "refusal": "No."}]), "refused"),
        ({**response([]), "status": "failed", "error": {"code": "bio_policy"}}, "filtered"),
        ({**response([]), "status": "failed", "error": {"code": "server_error"}}, "provider_error"),
        (message([{"type": "tool_use", "input": DATA}], "max_tokens"), "truncated"),
        (message([], "refusal"), "refused"),
        (message(GOOD, "pause_turn"), "truncated"),
        (message(GOOD, None), "ok"),
        (message([{"type": "tool_use", "input": DATA}], None), "truncated"),
        (gemini(None, "MAX_TOKENS"), "truncated"),
        (gemini([{"text": GOOD}], "RECITATION"), "filtered"),
        ({"promptFeedback": {"blockReason": "OTHER"}}, "filtered"),
        (bedrock([{"text": GOOD}], "guardrail_intervened"), "filtered"),
        (bedrock([], "malformed_tool_use"), "malformed_json"),
        (ollama("length", response=CUT), "truncated"),
        (litellm("MALFORMED_FUNCTION_CALL"), "malformed_json"),
    ],
)
def test_failures_are_named(answer, outcome):
    assert read(answer).outcome == outcome


@pytest.mark.parametrize(
    "data",
    [
        {"choices": [{"text": "Paris"}]},
        {"candidates": [{"name": "A", "content": "cv"}]},
        {"type": "message", "content": "hello"},
        {"type": "error", "message": "a log line that was classified"},
        {"type": "ai", "content": "a topic"},
        {"done": True, "response": "yes"},
        {"done": True, "model": "a Tesla", "response": "booked"},
        {"type": "message", "content": "hello", "model": "a Tesla"},
        {"subject": "she", "predicate": "sent", "object": "response", "model": "a Tesla"},
        {"stop_reason": "tired", "output": "a report", "model": "a Tesla"},
        {"kind": "response", "parts": ["a", "b"], "model_name": "a Tesla"},
        {"status": "completed", "steps": [{"type": "mix"}], "model": "a Tesla"},
        {"items": [1], "error": {"type": "none", "message": "all well"}},
        {"error": 0.03},
        {"candidates": [{"name": "A", "finish_reason": "did not finish"}]},
        {"model": "a Tesla", "status": "ok", "steps": [{"type": "function_call"}]},
        [{"type": "text", "text": "a heading"}],
    ],
)
def test_parsed_data_is_not_taken_for_a_response(data, metrics):
    assert (pw.read(data).value, metrics.outcomes(model="unknown")) == (data, {"ok": 1})


def test_data_with_only_the_callers_fields_is_no_response_even_in_its_very_form():
    class Turn(BaseModel):
        role: str
        content: str

    turn = Turn(role="assistant", content="Hello.")
    assert pw.read(turn, Turn).value == pw.read(turn.model_dump(), Turn).value == turn


def test_data_with_the_list_that_was_asked_for_is_no_response():
    assert pw.read({"role": "assistant", "content": "hi", **DATA}, key="items").items == ENTRIES
    assert pw.read(gemini([{"text": '{"candidates": ["a"]}'}]), key="candidates").items == ["a"]


def test_whole_calls_with_one_index_stay_apart():
    calls = [tool_calls(json.dumps({"items": [entry]}), "extract") for entry in ENTRIES]
    chunks = [{"choices": [{"delta": {"tool_calls": each}}]} for each in calls] + chat_chunks("", "tool_calls")
    list(stream := pw.read_stream(chunks, key="items"))
    assert stream.reading.items == ENTRIES


def test_the_entries_of_parallel_calls_add_up_and_objects_do_not():
    calls = [tool_calls(json.dumps({"items": [entry]}))[0] for entry in (*ENTRIES, {"name": "no qty"})]
    reading = read(chat(None, "tool_calls", tool_calls=calls))
    assert ([item.model_dump() for item in reading.items], reading.dropped) == (ENTRIES, 1)
    assert pw.read(chat(None, "tool_calls", tool_calls=calls)).outcome == "ambiguous_json"
    assert pw.read(chat(None, "tool_calls", tool_calls=calls[:1] * 2)).value == {"items": ENTRIES[:1]}


def bedrock_events(reason):
    deltas = [
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": part}}}}
        for part in (GOOD[:9], GOOD[9:])
    ]
    return [{"messageStart": {"role": "assistant"}}, *deltas, {"messageStop": {"stopReason": reason}}, {"metadata": {}}]


@pytest.mark.parametrize(
    ("chunks", "outcome"),
    [
        ([*chat_chunks(GOOD), {"object": "chat.completion.chunk", "choices": []}], "ok"),
        (chat_chunks(GOOD, "tool_calls", tool="extract"), "ok"),
        (chat_chunks(CUT, "length"), "truncated"),
        (chat_chunks(CUT, None), "truncated"),
        (chat_chunks(f"Here: {GOOD}", None), "ok"),
        (chat_chunks(f"For example {DRAFT}. In this order we", None), "truncated"),
        ([*chat_chunks(GOOD, None), {"error": {"message": "overloaded"}}], "provider_error"),
        ([{"type": "response.refusal.delta", "delta": "No."}], "refused"),
        (message_events(GOOD, "tool_use", tool=True), "ok"),
        (message_events(CUT, None, tool=True), "truncated"),
        ([{"type": "response.output_text.delta", "delta": CUT}], "truncated"),
        ([{"type": "response.incomplete", "response": response(CUT, "max_output_tokens")}], "truncated"),
        ([gemini([{"text": GOOD[:9]}], None), gemini([{"text": GOOD[9:]}])], "ok"),
        (bedrock_events("tool_use"), "ok"),
        ([{"model": "m", "done": False, "response": GOOD}, ollama(response="")], "ok"),
        (["Here: ", GOOD[:9], GOOD[9:]], "ok"),
        ([bytes([byte]) for byte in GOOD.replace("nut", "écrou").encode()], "ok"),
        ([], "empty_response"),
    ],
)
def test_a_stream_passes_through_and_is_read_at_its_end(chunks, outcome, metrics):
    stream = pw.read_stream(iter(chunks), key="items", item=Item)
    assert all(passed is chunk for passed, chunk in zip(stream, chunks, strict=True))
    assert stream.reading.outcome == outcome
    assert metrics.outcomes() == {outcome: 1}


def test_an_async_stream_that_breaks_is_counted_once(metrics):
    async def chunks():
        yield CUT
        raise TimeoutError

    @pw.watch("chat")
    async def consume():
        return [chunk async for chunk in pw.read_stream(chunks())]

    with pytest.raises(TimeoutError):
        asyncio.run(consume())
    assert metrics.outcomes() == {"timeout": 1}


def test_a_stream_is_not_read_ahead_nor_counted_when_left(metrics):
    source = iter(["a", "b", "c"])
    assert next(pw.read_stream(source)) == "a"
    assert (list(source), metrics.outcomes()) == (["b", "c"], {})
