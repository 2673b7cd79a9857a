"""A JSON Schema that a prompt quotes as the form of the answer. Pure."""

import json
import re
from typing import Any

from parsewatch._interrupts import ignoring
from parsewatch._reading.paths import select

_TEXTS = "content content.*.text content.parts.*.text parts.*.text"
# The prompt has to ask for it: a schema may as well be the subject of a question, or describe a tool.
_ASKS = re.compile(r"(?i)\b(?:respon(?:d|se)|reply|answer|return|output|provide)\b|\bschema to follow\b")
_INTRODUCES = re.compile(r"(?i)schema[^{}]{0,80}(?=\{\{?\s*\")")
_OF_A_TOOL = re.compile(r"(?i)\b(?:tool|function|argument|parameter|input)s?\b[^.\n]{0,40}\Z")
_LONGEST_LEAD = 250
_MOST_TRIES = 5


def quoted_schema(messages: list[Any]) -> dict[str, Any] | None:
    """From the system's messages and the last one. An earlier turn's schema may no longer hold."""
    last = messages[-1:]
    current = [each for each in messages[:-1] if _role(each) in ("system", "developer")]
    current += last if last and _role(last[0]) in ("user", "system", "developer", None) else []
    texts = (text for each in reversed(current) for text in ([each] if isinstance(each, str) else select(each, _TEXTS)))
    # One character is found many times as fast as a word.
    quoting = (text for text in texts if isinstance(text, str) and "{" in text and '"properties"' in text)
    return next(filter(None, map(_last_in, quoting)), None)


def _role(message: Any) -> Any:
    return message.get("role") if isinstance(message, dict) else None


def _last_in(text: str) -> dict[str, Any] | None:
    for lead in reversed(list(_INTRODUCES.finditer(text))[-_MOST_TRIES:]):
        before = text[max(0, lead.start() - _LONGEST_LEAD) : lead.start()]
        if _ASKS.search(before + lead.group()) and not _OF_A_TOOL.search(before):
            quoted = text[lead.end() :]
            if quoted.startswith("{{"):  # Escaped for a template that was never filled in.
                quoted = quoted.replace("{{", "{").replace("}}", "}")
            with ignoring(ValueError), ignoring(RecursionError):
                schema, _ = json.JSONDecoder().raw_decode(quoted)
                if isinstance(schema.get("properties"), dict) or schema.get("type") == "array":
                    return dict(schema)
    return None
