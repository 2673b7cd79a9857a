"""Reading JSON Lines logs of answers, a line at a time."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from parsewatch._cli.failure import Failure
from parsewatch._reading.paths import select, select_each
from parsewatch._reading.reply import Reply, from_response, to_reply

# An answer of 16 MiB can take six times that as a JSON string.
_MAX_LINE_BYTES = 128 * 1024 * 1024
_BATCH_RESPONSE = "response.body result[type=succeeded].message response model_output"
# What names the request and what holds its result, for OpenAI, Anthropic, Gemini, Vertex and Bedrock.
_BATCH_LINE = "custom_id key request.contents model_input record_id", "response result error model_output status"
_BATCH_FAILURES = {"expired": "server_timeout", "batch_expired": "server_timeout"}
_BATCH_FAILED = "error result.type response.status_code status.message request.contents"
_ARRAY = "a JSON array, not JSON Lines; convert it with jq -c '.[]'"
ABSENT: Any = object()


class BrokenLine(ValueError):
    pass


class Record(NamedTuple):
    reply: Reply
    fields: dict[str, Any]


def lines(file: io.BufferedReader, name: str) -> Iterator[tuple[int, bytes | None]]:
    """The numbered lines that are not blank; None for one that is too long."""
    source: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    try:
        for number, line in enumerate(iter(lambda: source.readline(_MAX_LINE_BYTES), b""), 1):
            if number == 1 and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise Failure(f"{name} is UTF-16; save it as UTF-8")
            if len(line) == _MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = source.readline(_MAX_LINE_BYTES)
                yield number, None
            elif line.removeprefix(codecs.BOM_UTF8).strip():
                yield number, line
    except (OSError, EOFError, zlib.error) as error:
        raise Failure(f"{name}: {error}") from None


def to_record(line: bytes | None, field: str | None) -> Record:
    if line is None:
        raise BrokenLine("longer than 128 MiB")
    try:
        data = json.loads(line)
    except UnicodeDecodeError:
        raise BrokenLine("not UTF-8") from None
    except (ValueError, RecursionError):
        if line.strip().startswith(b"["):
            raise BrokenLine(_ARRAY) from None
        cause = "lines end in CR alone; save it with LF" if b"\r" in line.strip() else "each line must be one value"
        raise BrokenLine(f"not JSON; {cause}") from None
    if data is None or isinstance(data, str):
        return Record(to_reply(data), {})
    if not isinstance(data, dict):
        raise BrokenLine(_ARRAY if isinstance(data, list) else "neither a string nor an object")

    answer = lookup(data, field or "text")
    # A Responses object has a `text` too, which holds settings.
    may_be_response = field is None and not isinstance(answer, str)
    if may_be_response and (reply := from_response(data) or _from_batch(data)):
        return Record(reply, data)
    if answer is ABSENT:
        has = ", ".join(key[:30] for key in list(data)[:8]) or "none"
        raise BrokenLine(f'no field "{field or "text"}" (its fields: {has}); name the answer\'s with --field')
    reasons = (lookup(data, name) for name in ("finish_reason", "stop_reason", "done_reason"))
    return Record(to_reply(answer, next((each for each in reasons if each and each is not ABSENT), None)), data)


def lookup(data: Any, path: str) -> Any:
    """A field in any letter case; dots lead into nested objects."""
    if not isinstance(data, dict):
        return ABSENT
    if path in data:
        return data[path]
    by_name = {key.strip().casefold(): value for key, value in data.items()}
    head, dot, rest = path.casefold().partition(".")
    return by_name.get(path.casefold(), lookup(by_name.get(head), rest) if dot else ABSENT)


def _from_batch(data: dict[str, Any]) -> Reply | None:
    if not all(select_each(data, _BATCH_LINE)):
        return None
    if reply := next(map(from_response, select(data, _BATCH_RESPONSE)), None):
        return reply
    if select(data, "response[status_code=true].body.data model_output") or not select(data, _BATCH_FAILED):
        raise BrokenLine("a batch result that is not a completion")
    kind = next(iter(select(data, "result.type error.code")), "")
    return to_reply(None, _BATCH_FAILURES.get(str(kind), "error"))
