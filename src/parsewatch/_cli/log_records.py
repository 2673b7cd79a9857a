"""Finding the answer in a log's record."""

from typing import Any

from parsewatch._cli.log_files import Broken, Row, plain_name
from parsewatch._reading.paths import select, select_each
from parsewatch._reading.reply import Reply, from_response, to_reply
from parsewatch._reading.syntax import parse_body

_BATCH_RESPONSE = "response.body result[type=succeeded].message response model_output"
# What names the request and what holds its result, for OpenAI, Anthropic, Gemini, Vertex and Bedrock.
_BATCH_LINE = "custom_id key request.contents model_input record_id", "response result error model_output status"
_BATCH_FAILURES = {"expired": "server_timeout", "batch_expired": "server_timeout"}
_BATCH_FAILED = "error result.type response.status_code status.message request.contents"
ABSENT: Any = object()


def reply_in(record: Any, field: str | None) -> Reply:
    """Raises Broken."""
    if isinstance(record, Broken):
        raise record
    if record is None or isinstance(record, str):
        return to_reply(record)
    if not isinstance(record, dict):
        raise Broken("neither a string nor an object")

    answer = lookup(record, field or "text")
    # A Responses object has a `text` too, which holds settings.
    if field is None and not isinstance(answer, str) and (reply := _from_batch(record) or from_response(record)):
        return reply
    if answer is ABSENT:
        has = ", ".join(key[:30] for key in list(record)[:8]) or "none"
        raise Broken(f'no field "{field or "text"}" (its fields: {has}); name the answer\'s with --field')
    if isinstance(record, Row) and answer.startswith("{") and (reply := from_response(parse_body(answer))):
        return reply
    reasons = (lookup(record, name) for name in ("finish_reason", "stop_reason", "done_reason"))
    return to_reply(answer, next((each for each in reasons if each and each is not ABSENT), None))


def lookup(data: Any, path: str) -> Any:
    """A field in any letter case; dots lead into nested objects."""
    if not isinstance(data, dict):
        return ABSENT
    if path in data:
        return data[path]
    by_name = {plain_name(key): value for key, value in data.items()}
    head, dot, rest = plain_name(path).partition(".")
    return by_name.get(plain_name(path), lookup(by_name.get(head), rest) if dot else ABSENT)


def _from_batch(data: dict[str, Any]) -> Reply | None:
    if not all(select_each(data, _BATCH_LINE)):
        return None
    if reply := next(map(from_response, select(data, _BATCH_RESPONSE)), None):
        return reply
    if select(data, "response[status_code=true].body.data model_output") or not select(data, _BATCH_FAILED):
        raise Broken("a batch result that is not a completion")
    kind = next(iter(select(data, "result.type error.code")), "")
    return to_reply(None, _BATCH_FAILURES.get(str(kind), "error"))
