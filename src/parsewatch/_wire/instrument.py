"""`instrument`: event hooks that see every request and completion of an httpx or httpx2 client."""

import re
import sys
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from parsewatch._calls.completions import note_completion, note_side_request
from parsewatch._calls.requests import note_answered, note_unanswered
from parsewatch._calls.state import CallState, Prompt, current_call
from parsewatch._events import Outcome
from parsewatch._metrics import catalogue
from parsewatch._reading.exceptions import classify
from parsewatch._reading.paths import select
from parsewatch._reading.streams import from_http_body
from parsewatch._reading.syntax import parse
from parsewatch._runtime import runtime
from parsewatch._wire.tee import tee

Client = TypeVar("Client")

_ASKS_A_MODEL = re.compile(
    r"(?:/completions|/responses|/messages|[gG]enerateContent|/converse|/api/(?:chat|generate))/?$"
)
_STREAMED = ("event-stream", "ndjson", "jsonl")
_PROMPT_FIELDS = ("messages", "input", "contents", "prompt")
_PARAMS = """
    model system instructions temperature top_p top_k seed stop stop_sequences max_tokens max_completion_tokens
    max_output_tokens frequency_penalty presence_penalty reasoning reasoning_effort thinking response_format text
    tools tool_choice output_config generationConfig systemInstruction options format"""
_digests: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


def instrument(client: Client) -> Client:
    """Add event hooks to an httpx or httpx2 client, sync or async, and return it.

    Inside a watch, they count every request and judge each completion against the watch's shape.
    Outside one they do nothing. Bodies are copied as the application reads them, never read ahead.
    """
    library = _library_of(client)
    hooks = getattr(client, "event_hooks", None)
    if library is None or hooks is None:
        raise TypeError(
            "instrument() takes an httpx or httpx2 client; for an SDK, pass it "
            "http_client=pw.instrument(openai.DefaultHttpxClient())"
        )
    is_async = isinstance(client, library.AsyncClient)
    on_request, on_response = (_on_request_async, _on_response_async) if is_async else (_on_request, _on_response)
    if on_request not in hooks["request"]:
        hooks["request"].append(on_request)
        # First, since a hook of the application's may read the body or raise.
        hooks["response"].insert(0, on_response)
    return client


def _library_of(value: object) -> Any:
    packages = (base.__module__.partition(".")[0] for base in type(value).__mro__)
    return next((sys.modules[package] for package in packages if package in ("httpx", "httpx2")), None)


def _on_request(request: Any) -> None:
    if (call := current_call.get()) is None:
        return
    with runtime.guard("cannot count a request"):
        runtime.meter(call.options.step).series(catalogue.REQUESTS)(1)
        for each in call.lineage():
            each.requests += 1
        if _asks_a_model(request):
            prompt = _prompt(_json_of(request))
            # By the prompt alone, so that a fallback to another model counts as a retry.
            digest = _digests[request] = hash(repr(prompt and prompt.content))
            # Stands unless a response follows. A timeout fires no hook, so it looks like any other failure.
            note_unanswered(call, digest, Outcome.PROVIDER_ERROR)
            if runtime.capture:
                call.prompt = prompt or call.prompt


def _on_response(response: Any) -> None:
    if (call := current_call.get()) is None:
        return
    with runtime.guard("cannot watch a response"):
        if response.status_code >= 400:
            return
        if response.request in _digests:
            note_answered(call, _digests[response.request])
        content_type = response.headers.get("content-type", "")
        is_stream = any(kind in content_type for kind in _STREAMED)
        may_answer = response.status_code == 200 and response.request.method == "POST"
        if (
            not may_answer
            or "embed" in response.request.url.path.rpartition("/")[2].lower()
            or (not is_stream and "json" not in content_type)
        ):
            note_side_request(call)
        elif response.is_closed:
            _judge(call, response.request, response.content, is_stream, is_whole=True)
        else:
            _listen(call, response, is_stream)


async def _on_request_async(request: Any) -> None:
    _on_request(request)


async def _on_response_async(response: Any) -> None:
    _on_response(response)


def _listen(call: CallState, response: Any, is_stream: bool) -> None:
    library, request = _library_of(response), response.request
    decoded = partial(library.Response, 200, headers={"content-encoding": response.headers.get("content-encoding", "")})
    call.open_streams = open_streams = call.open_streams or set()

    def on_end(raw: bytes | None, is_whole: bool) -> bool:
        with runtime.guard("cannot read a response"):
            if raw is None:
                runtime.problem("internal_error", "a response was too large to look at", step=call.options.step)
            elif is_whole or is_stream:
                is_judged = _judge(call, request, decoded(content=raw).content, is_stream, is_whole=is_whole)
                if not is_judged and not response.is_closed:
                    return False
        open_streams.discard(copy.look)
        return True

    def on_error(error: Exception) -> None:
        with runtime.guard("cannot read a response"):
            if request in _digests:
                note_unanswered(call, _digests[request], classify(error) or Outcome.PROVIDER_ERROR)

    response.stream = copy = tee(library, response.stream, on_end, on_error)
    if is_stream:
        call.is_explained = True
        open_streams.add(copy.look)


def _judge(call: CallState, request: Any, body: bytes, is_stream: bool, *, is_whole: bool) -> bool:
    """False where the application has not read far enough, which says nothing about the answer."""
    reply = from_http_body(body, is_stream)
    if reply is not None and body[-20:].rstrip().endswith(b"[DONE]"):
        reply.may_be_cut = False
    if not is_whole and (reply is None or reply.may_be_cut):
        return False
    if reply is None:
        note_side_request(call)
        return True
    asked = _json_of(request) if reply.arguments or runtime.capture else {}
    note_completion(call, reply, _prompt(asked) if runtime.capture else None, tool_was_forced=_forces_a_tool(asked))
    return True


def _asks_a_model(request: Any) -> bool:
    return request.method == "POST" and _ASKS_A_MODEL.search(request.url.path) is not None


def _json_of(request: Any) -> dict[str, Any]:
    try:
        body = parse(request.content.decode())
    except (ValueError, RuntimeError):  # Not JSON, or a streamed upload.
        return {}
    return body if isinstance(body, dict) else {}


def _forces_a_tool(asked: dict[str, Any]) -> bool:
    """Structured output by tool call leaves the model no choice of tool."""
    if select(asked, "tool_choice.function.name tool_choice.name function_call.name"):
        return True
    is_required = select(asked, "[tool_choice=required|any] tool_choice[type=any]")
    return bool(is_required) and len(select(asked, "tools.*")) == 1


def _prompt(asked: dict[str, Any]) -> Prompt | None:
    content = next((asked[field] for field in _PROMPT_FIELDS if field in asked), None)
    return (
        None if content is None else Prompt(content, {name: asked[name] for name in _PARAMS.split() if name in asked})
    )
