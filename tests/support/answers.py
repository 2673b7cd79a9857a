"""Answers and shapes that many tests share."""

import json

from pydantic import BaseModel

import parsewatch as pw


class Item(BaseModel):
    name: str
    qty: int


ENTRIES = [{"name": "bolt", "qty": 4}, {"name": "nut", "qty": 9}]
GOOD = json.dumps({"items": ENTRIES})
EMPTY = '{"items": []}'
CUT = GOOD[:-12]
PROSE = "I found nothing."
INVALID = '{"items": [{"name": null, "qty": 1}]}'


def read(answer, **options):
    return pw.read(answer, key="items", item=Item, **options)


def plain_parser(text):
    try:
        return json.loads(text)["items"]
    except Exception:
        return []


def chat(content, finish_reason="stop", **message):
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "gpt-test",
        "choices": [
            {
                "index": 0,
                "finish_reason": finish_reason,
                "message": {"role": "assistant", "content": content, **message},
            }
        ],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def tool_calls(arguments, name="extract"):
    return [{"index": 0, "id": "t1", "type": "function", "function": {"name": name, "arguments": arguments}}]


def chat_chunks(text, finish_reason="stop", tool=None):
    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "gpt-test", "choices": [choice]}

    pieces = [text[start : start + 7] for start in range(0, len(text), 7)]
    chunks = [chunk({"role": "assistant", **({"tool_calls": tool_calls("", tool)} if tool else {})})]
    for piece in pieces:
        chunks.append(
            chunk({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} if tool else {"content": piece})
        )
    return chunks + ([chunk({}, finish_reason)] if finish_reason else [])


def message(blocks, stop_reason="end_turn"):
    content = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {
        "id": "m1",
        "type": "message",
        "role": "assistant",
        "model": "claude-test",
        "content": content,
        "stop_reason": stop_reason,
        "usage": usage,
    }


def message_events(text, stop_reason="end_turn", tool=False):
    block = {"type": "tool_use", "id": "t1", "name": "extract", "input": {}} if tool else {"type": "text", "text": ""}
    events = [
        {"type": "message_start", "message": message([], None)},
        {"type": "content_block_start", "index": 0, "content_block": block},
    ]
    for piece in (text[:9], text[9:]):
        delta = {"type": "input_json_delta", "partial_json": piece} if tool else {"type": "text_delta", "text": piece}
        events.append({"type": "content_block_delta", "index": 0, "delta": delta})
    ending = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]
    return events + (ending if stop_reason else [])


def response(parts, reason=None):
    content = [{"type": "output_text", "text": parts, "annotations": []}] if isinstance(parts, str) else parts
    output = [{"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": content}]
    return {
        "id": "r1",
        "object": "response",
        "model": "gpt-test",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output if content else [],
        "text": {"format": {"type": "text"}},
    }
