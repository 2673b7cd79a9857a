"""What providers really send, each read from the wire and handed to a verb."""

import json
from contextlib import suppress

import httpx
import pytest
from support.answers import CUT, GOOD, chat, chat_chunks, message, message_events, response, tool_calls
from support.wire import URL, client, post

import parsewatch as pw

DATA = json.loads(GOOD)
GUARDED = {"amazon-bedrock-guardrailAction": "INTERVENED"}
ERROR = {"error": {"code": 502, "message": "no upstream"}}
CHUNK = chat_chunks("", None)[0]


def choice(**fields):
    return chat(GOOD) | {"choices": [chat(GOOD)["choices"][0] | fields]}


def gemini(*parts, reason="STOP"):
    return {"candidates": [{"content": {"parts": list(parts)}, "finishReason": reason}]}


def interaction(text, status="completed"):
    steps = [{"type": "thought"}, {"type": "model_output", "content": [{"type": "text", "text": text}]}]
    return {"id": "i1", "status": status, "steps": steps}


def pieces(*each):
    return gemini({"functionCall": {"partialArgs": list(each), "willContinue": True}}, reason=None)


def commentary(text):
    item = {"type": "response.output_item.added", "output_index": 0, "item": {"type": "message", "phase": "commentary"}}
    return [item, {"type": "response.output_text.delta", "output_index": 0, "delta": text}]


SERVER_TOOL = {"toolUse": {"type": "server_tool_use", "name": "search", "input": {"query": "bolts"}}}
ROWS = [
    (chat(GOOD, "aborted"), "provider_error"),
    (chat(GOOD, "repetition"), "truncated"),
    (chat(GOOD, "network_error"), "provider_error"),
    (chat(GOOD, "never heard of"), "provider_error"),
    (chat_chunks(GOOD, "never heard of"), "provider_error"),
    (chat_chunks(GOOD[:9], "still going") + chat_chunks(GOOD[9:]), "ok"),
    (ERROR, "provider_error"),
    ({"error": "model not found"}, "provider_error"),
    (choice(**ERROR), "provider_error"),
    (choice(native_finish_reason="error"), "provider_error"),
    ([*chat_chunks(GOOD, None), CHUNK | {"choices": []} | ERROR], "provider_error"),
    ([*chat_chunks(GOOD, None), CHUNK | {"x_groq": {"error": "over capacity"}}], "provider_error"),
    (chat_chunks(CUT, None), "truncated"),
    ([{"type": "response.reasoning_summary_text.delta", "delta": GOOD}], "truncated"),
    (commentary(GOOD), "truncated"),
    ({"model": "m", "created_at": "now", "done": False, "response": GOOD}, "truncated"),
    ({"kind": "response", "parts": [{"part_kind": "text", "content": GOOD}], "state": "interrupted"}, "truncated"),
    (message(GOOD) | GUARDED, "filtered"),
    ([*message_events(GOOD), {"type": "message_stop"} | GUARDED], "filtered"),
    (interaction(GOOD), "ok"),
    (interaction(CUT, "incomplete"), "truncated"),
    (
        [
            {"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": GOOD}},
            {"event_type": "interaction.completed", "interaction": {"status": "completed"}},
        ],
        "ok",
    ),
    ({"content": GOOD, "stop_type": "eos"}, "ok"),
    ({"content": CUT, "stop_type": "limit"}, "truncated"),
    ({"generation": CUT, "generation_token_count": 9, "stop_reason": "length"}, "truncated"),
    ({"inputTextTokenCount": 3, "results": [{"outputText": GOOD, "completionReason": "FINISH"}]}, "ok"),
    (chat(None, "tool_calls", tool_calls=tool_calls(GOOD) + tool_calls(CUT)), "unbalanced_json"),
    (chat(None, "tool_calls", tool_calls=tool_calls(GOOD) + tool_calls(GOOD.replace("4", "5"))), "ok"),
    (
        chat_chunks(GOOD, None)
        + [c | {"choices": [c["choices"][0] | {"index": 1}]} for c in chat_chunks(CUT, "length")],
        "truncated",
    ),
    (response([]) | {"output": [{"type": "computer_call"}]}, "unverified"),
    (chat(None, audio={"id": "a"}), "unverified"),
    ({"model": "m", "done": True, "done_reason": "unload", "response": ""}, "unverified"),
    ({"output": {"message": {"content": [SERVER_TOOL, {"text": GOOD}]}}, "stopReason": "end_turn"}, "ok"),
    (
        [
            gemini({"functionCall": {"name": "extract", "willContinue": True}}, reason=None),
            pieces({"jsonPath": "$.items[0].name", "stringValue": "bo", "willContinue": True}),
            pieces(
                {"jsonPath": "$.items[0].name", "stringValue": "lt"}, {"jsonPath": "$.items[0].qty", "numberValue": 4}
            ),
            pieces(
                {"jsonPath": "$.items[1]['name']", "stringValue": "nut"},
                {"jsonPath": "$.items[1].qty", "numberValue": 9},
            ),
            gemini({"functionCall": {}}),
        ],
        "ok",
    ),
]


@pytest.mark.parametrize(("sent", "outcome"), ROWS, ids=range(len(ROWS)))
def test_the_wire_and_the_verbs_agree(sent, outcome, metrics):
    with pw.watch("wire", key="items"):
        post(sent)
    if isinstance(sent, list):
        list(stream := pw.read_stream(sent, key="items", step="verb"))
    reading = stream.reading if isinstance(sent, list) else pw.read(sent, key="items", step="verb")
    assert (reading.outcome, metrics.outcomes(step="wire")) == (outcome, {outcome: 1})
    assert reading.items[:2] == (DATA["items"] if outcome == "ok" else [])


@pytest.mark.parametrize(
    "first",
    [
        {"type": "server_tool_use", "input": {}},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "thinking", "thinking": [{"type": "text", "text": "[1]"}]},
    ],
)
def test_a_list_of_content_blocks_gives_its_text(first):
    assert pw.read([first, {"type": "text", "text": GOOD}]).value == DATA


def test_a_tool_call_with_no_arguments_is_an_empty_object():
    assert pw.read(chat(None, "tool_calls", tool_calls=tool_calls(""))).outcome == "empty_result"


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        (b"<html>Sign in</html>", "provider_error"),
        (b"", "provider_error"),
        (b": keep-alive\n\n", "provider_error"),
        (json.dumps(chat(GOOD) | {"logprob": float("-inf")}).encode(), "ok"),
        (json.dumps(chat(f"\ud800 {GOOD}")).encode(), "ok"),
    ],
)
def test_any_body_with_status_200_gets_an_outcome(content, outcome, metrics):
    with pw.watch("step", key="items"):
        post(httpx.Response(200, content=content))
    assert metrics.outcomes() == {outcome: 1}


@pytest.mark.parametrize(
    "path",
    ["/m:rawPredict", "/m:streamRawPredict", "/model/m/invoke", "/m/converse-stream", "/completion", "/invocations"],
)
def test_a_failure_counts_where_only_the_address_names_the_model(path, metrics):
    with pw.watch("step"):
        client.post(f"http://127.0.0.1{path}", json={"prompt": "hi"}, extensions={"reply": 500})
    assert metrics.outcomes() == {"provider_error": 1}


@pytest.mark.parametrize(
    ("status", "code", "outcome"),
    [(400, "json_validate_failed", "malformed_json"), (400, "content_filter", "filtered"), (504, None, "timeout")],
)
def test_an_http_error_is_named_by_its_code(status, code, outcome, metrics):
    with pw.watch("step"):
        post(httpx.Response(status, json={"error": {"message": "no", "code": code}}))
    assert metrics.outcomes() == {outcome: 1}


@pytest.mark.parametrize(
    ("last", "outcome"), [("STOP", {"unverified": 2}), ("MAX_TOKENS", {"unverified": 1, "truncated": 1})]
)
def test_the_rest_of_a_paused_answer_is_not_blamed_for_being_no_whole(last, outcome, metrics):
    with pw.watch("step", key="items"):
        post(gemini({"text": GOOD[:20]}, reason="CONTINUATION"))
        post(gemini({"text": GOOD[20:]}, reason=last), continuationToken="t")
    assert metrics.outcomes() == outcome


def test_the_rest_of_a_paused_turn_is_read_with_its_start(metrics):
    blocks = [{"type": "server_tool_use", "input": {}}, {"type": "text", "text": GOOD[:20]}]
    with pw.watch("step", key="items"):
        post(message(blocks, "pause_turn"))
        post(message(GOOD[20:]), ["hi", blocks])
    assert metrics.outcomes() == {"unverified": 1, "ok": 1}


@pytest.mark.parametrize(
    ("last", "outcome"),
    [(response(GOOD), "ok"), (response([]) | {"status": "failed"}, "provider_error"), (500, "unverified")],
)
def test_an_answer_that_is_made_in_the_background_counts_once_as_it_ends(last, outcome, metrics):
    queued, url = response([]) | {"status": "queued"}, URL.replace("chat/completions", "responses")
    with pw.watch("step", key="items"):
        post(queued, url=url, background=True)
        for reply in (queued, 500, last, last):
            client.get(f"{url}/{queued['id']}", extensions={"reply": reply})
    assert (metrics.outcomes(), metrics.total("amplified_calls_total")) == ({outcome: 1}, 0)


@pytest.mark.parametrize(("reply", "error"), [(401, "HTTP_401"), (httpx.ConnectError("SECRET"), "ConnectError")])
def test_the_log_says_why_no_completion_came(reply, error, caplog):
    with pw.watch("step"), suppress(httpx.ConnectError):
        post(reply)
    assert f"error={error}" in caplog.text and "SECRET" not in caplog.text


def test_evidence_outside_a_watch_makes_no_step_of_its_own(metrics):
    try:
        json.loads(post("Sorry.").json()["choices"][0]["message"]["content"])
    except ValueError as error:
        pw.swallowed(error)
    pw.flush()
    assert metrics.outcomes() == {"no_json_found": 1} and "unnamed" not in metrics.by("objective", "step")
