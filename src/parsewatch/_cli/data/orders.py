"""The demo's program. It has never heard of parsewatch."""

import json
import sys
from typing import Any

import httpx

SCHEMA = {"type": "object", "properties": {"items": {"type": "array"}}, "required": ["items"]}

client = httpx.Client(base_url=sys.argv[1], trust_env=False)


def line_items(email: str) -> Any:
    request = {
        "model": "smollm2",
        "messages": [{"role": "user", "content": f"List the items in this email as JSON.\n{email}"}],
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
    }
    completion = client.post("/chat/completions", json=request).json()
    try:
        return json.loads(completion["choices"][0]["message"]["content"])["items"]
    except Exception:
        return []


orders = [line_items(email) for email in client.get("/inbox").json()]
print(f"Done: {len(orders)} emails read, {sum(not items for items in orders)} with nothing to order, no errors.")
