"""The shape that a request declares, in each provider's words, and how loosely it is checked."""

import json
import re

import pytest
from pydantic import BaseModel
from support.answers import CUT, GOOD, PROSE, Item, chat, chat_chunks, message, message_events, response, tool_calls
from support.wire import client, post, stream

import parsewatch as pw

ITEMS = {"type": "object", "properties": {"items": {"type": "array"}}, "required": ["items"]}
IN_DIALECT = {"type": "OBJECT", "properties": {"items": {"type": "ARRAY"}}, "required": ["items"]}
OTHER = '{"things": [1]}'
CHAT, GEMINI, CONVERSE = "/v1/chat/completions", "/v1beta/models/m:generateContent", "/model/m/converse"


def gemini(text=None, **call):
    part = {"functionCall": call} if call else {"text": text}
    return {"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]}


def converse(text=None, **call):
    return {
        "output": {"message": {"content": [{"toolUse": call} if call else {"text": text}]}},
        "stopReason": "end_turn",
    }


def ollama(text):
    return {"model": "m", "done": True, "done_reason": "stop", "message": {"role": "assistant", "content": text}}


def outcome_of(reply, path=CHAT, watch=None, **body):
    prompt = "contents" if path == GEMINI else "input" if path == "/v1/responses" else "messages"
    with pw.watch("step", **(watch or {})) as call:
        asked = {"model": "m", prompt: [{"role": "user", "content": "hi"}], **body}
        client.post(f"http://127.0.0.1{path}", json=asked, extensions={"reply": reply})
    (answer,) = call.receipt.answers
    return answer.outcome


def structured(schema):
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}}


@pytest.mark.parametrize(
    ("path", "reply", "body"),
    [
        (CHAT, chat, structured(ITEMS)),
        (CHAT, chat, {"response_format": {"type": "json_object", "schema": ITEMS}}),
        (CHAT, chat, {"response_format": {"type": "json_object", "json_schema": ITEMS}}),
        (CHAT, chat, {"json_schema": ITEMS}),
        (CHAT, chat, {"structured_outputs": {"json": json.dumps(ITEMS)}}),
        (CHAT, chat, {"messages": [{"role": "user", "content": f"Answer by this schema:\n{json.dumps(ITEMS)}\nGo."}]}),
        ("/v1/responses", response, {"text": {"format": {"type": "json_schema", "schema": ITEMS}}}),
        ("/v1/messages", message, {"output_config": {"format": {"type": "json_schema", "schema": ITEMS}}}),
        ("/v1/messages", message, {"system": f"Respond with JSON that fits the schema {json.dumps(ITEMS)}"}),
        ("/v1/messages", message, {"system": f"A JSON schema to follow:\n{json.dumps(ITEMS)}"}),
        (
            "/v1/messages",
            message,
            {"system": "Reply in this schema: " + re.sub("[{}]", r"\g<0>\g<0>", json.dumps(ITEMS))},
        ),
        ("/v1/models/m:rawPredict", message, {"output_format": {"schema": ITEMS}}),
        (GEMINI, gemini, {"generationConfig": {"responseJsonSchema": ITEMS}}),
        (GEMINI, gemini, {"generationConfig": {"response_schema": IN_DIALECT}}),
        (
            CONVERSE,
            converse,
            {"outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": json.dumps(ITEMS)}}}}},
        ),
        ("/api/chat", ollama, {"format": ITEMS}),
    ],
)
def test_a_schema(path, reply, body):
    outcomes = [outcome_of(reply(text), path, **body) for text in (GOOD, '{"items": []}', OTHER, PROSE)]
    assert outcomes == ["ok", "empty_result", "missing_key", "no_json_found"]


@pytest.mark.parametrize(
    ("path", "reply", "body"),
    [
        (CHAT, chat, {"response_format": {"type": "json_object"}}),
        (CHAT, chat, {"structured_outputs": {"json_object": True}}),
        ("/v1/responses", response, {"text": {"format": {"type": "json_object"}}}),
        (GEMINI, gemini, {"generationConfig": {"responseMimeType": "application/json"}}),
        ("/api/chat", ollama, {"format": "json"}),
    ],
)
def test_any_json(path, reply, body):
    assert [outcome_of(reply(text), path, **body) for text in (OTHER, "[1]", CUT)] == ["ok", "ok", "unbalanced_json"]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"format": ""},
        {"response_format": {"type": "text"}},
        {"tools": [{"function": {"name": "save", "parameters": ITEMS}}], "tool_choice": "auto"},
        {"generationConfig": {"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING"}}},
        {"messages": [{"role": "user", "content": f"What does this schema mean? {json.dumps(ITEMS)}"}]},
        {"system": f"Answer, or use a tool. Its input has the schema {json.dumps(ITEMS)}"},
        {"messages": [{"role": "user", "content": f"Reply by the schema {json.dumps(ITEMS)}"}, "a", "Now in words."]},
    ],
)
def test_no_shape(body):
    replies = (PROSE, "<|END|>", " ", "<think>Hmm.</think>")
    assert [outcome_of(chat(text), **body) for text in replies] == ["unverified"] * 2 + ["empty_response"] * 2


def chat_call(arguments, name="save"):
    return chat(None, "tool_calls", tool_calls=tool_calls(json.dumps(arguments), name))


CHAT_TOOLS = [{"type": "function", "function": {"name": "save", "parameters": ITEMS}}]
ALLOWED = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [{"function": {"name": "save"}}]}}
GEMINI_TOOLS = [{"functionDeclarations": [{"name": "save", "parameters": IN_DIALECT}]}]
BEDROCK_TOOLS = [{"toolSpec": {"name": "save", "inputSchema": {"json": ITEMS}}}]


@pytest.mark.parametrize(
    ("path", "call", "text", "body"),
    [
        *(
            (CHAT, chat_call, chat, {"tools": CHAT_TOOLS, "tool_choice": choice})
            for choice in ("required", "any", {"function": {"name": "save"}}, ALLOWED)
        ),
        (
            "/v1/responses",
            lambda data: (
                response("") | {"output": [{"type": "function_call", "name": "save", "arguments": json.dumps(data)}]}
            ),
            response,
            {"tools": [{"type": "function", "name": "save", "parameters": ITEMS}], "tool_choice": {"name": "save"}},
        ),
        (
            "/v1/messages",
            lambda data: message([{"type": "tool_use", "name": "save", "input": data}], "tool_use"),
            message,
            {"tools": [{"name": "save", "input_schema": ITEMS}], "tool_choice": {"type": "any"}},
        ),
        (
            GEMINI,
            lambda data: gemini(name="save", args=data),
            gemini,
            {"tools": GEMINI_TOOLS, "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}},
        ),
        (
            CONVERSE,
            lambda data: converse(name="save", input=data),
            converse,
            {"toolConfig": {"tools": BEDROCK_TOOLS, "toolChoice": {"tool": {"name": "save"}}}},
        ),
    ],
)
def test_a_forced_tool(path, call, text, body):
    replies = [call({"items": [1]}), call({"things": [1]}), text(PROSE), text(GOOD)]
    outcomes = [outcome_of(reply, path, **body) for reply in replies]
    assert outcomes == ["ok", "missing_key", "no_json_found", "schema_mismatch"]


SEARCH = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
AGENT = {
    "tools": [
        *CHAT_TOOLS,
        {"function": {"name": "search", "parameters": SEARCH}},
        {"function": {"name": "now", "parameters": {"type": "object", "properties": {}}}},
        {"type": "custom", "custom": {"name": "shell"}},
    ]
}


@pytest.mark.parametrize(
    ("calls", "outcome"),
    [
        ({"search": '{"query": "a"}'}, "ok"),
        ({"search": '{"text": "a"}'}, "schema_mismatch"),
        ({"search": ""}, "schema_mismatch"),
        ({"now": ""}, "ok"),
        ({"shell": "ls -l {"}, "unverified"),
        ({"save": '{"items": [{"name": "a"}]}'}, "all_candidates_invalid"),
        ({"search": '{"query": "a"}', "save": GOOD}, "ok"),
        ({"save": GOOD, "search": '{"query": "a'}, "unbalanced_json"),
    ],
)
def test_each_call_is_judged_by_its_tool_and_the_answers_by_the_watch(calls, outcome):
    reply = chat(None, "tool_calls", tool_calls=[tool_calls(arguments, name)[0] for name, arguments in calls.items()])
    assert outcome_of(reply, watch={"key": "items", "item": Item}, **AGENT) == outcome


def test_a_streamed_tool_call_is_judged_by_its_tool(metrics):
    with pw.watch("step"):
        for name in ("save", "search"):
            with stream(chat_chunks(GOOD, "tool_calls", tool=name), name, **AGENT) as streamed:
                streamed.read()
        post(message_events(OTHER, "tool_use", tool=True), tools=[{"name": "extract", "input_schema": ITEMS}])
    assert metrics.outcomes() == {"ok": 1, "schema_mismatch": 1, "missing_key": 1}


def test_the_worst_choice_names_the_answer(metrics):
    whole = chat(GOOD) | {"choices": [chat(GOOD)["choices"][0], chat(CUT, "length")["choices"][0] | {"index": 1}]}
    second = [chunk | {"choices": [chunk["choices"][0] | {"index": 1}]} for chunk in chat_chunks(PROSE)]
    with pw.watch("step", key="items"):
        assert pw.read(post(whole, "a").json()).outcome == "truncated"
        pw.read(post(whole | {"choices": [whole["choices"][0], chat(PROSE)["choices"][0]]}, "c").json())
        with stream(chat_chunks(GOOD) + second, "b") as streamed:
            streamed.read()
    assert metrics.outcomes() == {"truncated": 1, "no_json_found": 2}


@pytest.mark.parametrize("watch", [{"item": Item}, {"schema": list[Item]}])
def test_a_list_is_found_inside_the_object_that_a_framework_asks_for(watch):
    asked = {"tools": CHAT_TOOLS, "tool_choice": "required"}
    assert outcome_of(chat_call(json.loads(GOOD)), watch=watch, **asked) == "ok"
    assert outcome_of(chat(OTHER), watch=watch, **structured(ITEMS)) == "missing_key"


def test_the_watchs_shape_comes_before_the_requests():
    assert outcome_of(chat(OTHER), watch={"key": "things"}, **structured(ITEMS)) == "ok"


@pytest.mark.parametrize(
    ("prefill", "text", "outcome"),
    [("{", GOOD[1:], "ok"), (GOOD[:11], GOOD[11:], "ok"), ("{", GOOD, "ok"), (GOOD, PROSE, "no_json_found")],
)
def test_an_answer_may_lack_the_start_that_the_application_wrote(prefill, text, outcome):
    turns = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": prefill}]
    assert outcome_of(message(text), "/v1/messages", watch={"key": "items"}, messages=turns) == outcome


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        (CHAT, chat(None, audio={"data": "AAAA"})),
        ("/v1/responses", response("") | {"output": [{"type": "computer_call"}]}),
        ("/v1/messages", message("Searching.", "pause_turn")),
        ("/v1beta/interactions", {"steps": [{"text": "A format that we do not know."}]}),
    ],
)
def test_what_is_not_for_us_to_read_is_no_loss(path, reply):
    assert outcome_of(reply, path, watch={"key": "items"}) == "unverified"


class Part(BaseModel):
    name: str
    qty: int
    parts: list["Part"] = []


class Order(BaseModel):
    first: Part
    note: str | None = None
    tags: list[str] = []


PART = {"name": "bolt", "qty": 4}
STRICT = Order.model_json_schema() | {"required": ["first", "note", "tags"], "additionalProperties": False}


@pytest.mark.parametrize(
    ("data", "outcome", "field"),
    [
        ({"first": {"name": 7, "qty": "4"}}, "ok", None),
        ({"first": PART, "note": None, "tags": [], "extra": 1}, "ok", None),
        ({"first": PART, "note": None, "labels": ["a"]}, "missing_key", "tags"),
        ({"first": PART | {"parts": [{"name": "nut"}]}}, "schema_mismatch", "first.parts.qty"),
        ({"first": [PART]}, "schema_mismatch", "first"),
        ({"first": None}, "schema_mismatch", "first"),
        ({"first": PART, "note": {"a": 1}}, "schema_mismatch", "note"),
        ([{"first": PART}], "schema_mismatch", "(root)"),
    ],
)
def test_only_keys_and_containers_are_checked(data, outcome, field, metrics):
    assert outcome_of(chat(json.dumps(data)), **structured(STRICT)) == outcome
    assert list(metrics.by("field_errors_total", "field")) == [field] * (field is not None)


def test_a_schema_that_refers_to_itself_twice_takes_linear_time():
    node = {"anyOf": [{"type": "array", "items": {"$ref": "#"}}] * 2}
    assert outcome_of(chat("[" * 60 + "1" + "]" * 60), **structured(node)) == "schema_mismatch"
    assert outcome_of(chat(GOOD), **structured({"allOf": [{"$ref": "#"}]})) == "ok"


def test_a_schema_that_is_sent_again_judges_each_answer_afresh():
    schema = {"anyOf": [ITEMS, {"type": "array"}]}
    outcomes = [outcome_of(text, **structured(schema)) for text in [GOOD, OTHER] * 20]
    assert outcomes == ["ok", "schema_mismatch"] * 20
