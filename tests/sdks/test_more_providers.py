"""Bedrock, LiteLLM, Groq, Mistral and Cohere through their own SDKs, and the exceptions of openai-agents."""

import os
from unittest import mock

import pytest
from support.answers import CUT, ENTRIES, GOOD, chat, chat_chunks, tool_calls
from support.processes import free_port
from support.provider import OFFLINE
from support.provider import provider as bedrock_provider

import parsewatch as pw

pytestmark = pytest.mark.xdist_group("more-providers")
ASK = {"model": "gpt-test", "messages": [{"role": "user", "content": "hi"}]}
USAGE = {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}


@pytest.fixture(autouse=True)
def offline():
    with mock.patch.dict(os.environ, OFFLINE):
        yield


def by_groq(url, stream):
    import groq

    return groq.Groq(base_url=url, api_key="none", max_retries=0).chat.completions.create(**ASK, stream=stream)


def by_litellm(url, stream):
    import litellm

    litellm.telemetry, litellm.suppress_debug_info = False, True
    return litellm.completion(
        **ASK, custom_llm_provider="openai", api_base=url, api_key="none", max_retries=0, stream=stream
    )


def by_mistral(url, stream):
    from mistralai.client import Mistral

    client = Mistral(server_url=url, api_key="none")
    return list(client.chat.stream(**ASK)) if stream else client.chat.complete(**ASK)


def by_cohere(url, stream):
    import cohere

    client = cohere.ClientV2(base_url=url, api_key="none")
    return (client.chat_stream if stream else client.chat)(**ASK, request_options={"max_retries": 0})


def as_chat(text, is_cut, stream):
    reason = "length" if is_cut else "stop"
    return chat_chunks(text, reason) if stream else chat(text, reason) | USAGE


def as_cohere(text, is_cut, stream):
    reason = {"finish_reason": "MAX_TOKENS" if is_cut else "COMPLETE"}
    if not stream:
        return {"id": "c1", "message": {"role": "assistant", "content": [{"type": "text", "text": text}]}, **reason}
    deltas = [{"message": {"content": {"text": part}}} for part in (text[:9], text[9:])]
    events = [{"type": "content-delta", "index": 0, "delta": delta} for delta in deltas]
    return [{"type": "message-start", "id": "c1"}, *events, {"type": "message-end", "delta": reason}]


SDKS = [(by_groq, as_chat), (by_litellm, as_chat), (by_mistral, as_chat), (by_cohere, as_cohere)]


def reading_of(answer, stream):
    if not stream:
        return pw.read(answer, key="items")
    list(passed := pw.read_stream(answer, key="items"))
    return passed.reading


def outcomes_of(ask, metrics):
    """Of an exception that leaves a watch, and of one that is swallowed."""
    with pytest.raises(Exception), pw.watch("raises"):  # noqa: B017
        ask()
    with pw.watch("swallows"):
        try:
            ask()
        except Exception as error:
            pw.swallowed(error)
    return metrics.outcomes()


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(("ask", "form"), SDKS)
def test_an_answer_and_a_cut_off_one(ask, form, stream, provider):
    provider.replies(form(GOOD, False, stream), form(CUT, True, stream))
    assert reading_of(ask(provider.url, stream), stream).items == ENTRIES
    assert reading_of(ask(provider.url, stream), stream).outcome == "truncated"


@pytest.mark.parametrize(("status", "outcome"), [(500, "provider_error"), (504, "timeout")])
@pytest.mark.parametrize("ask", dict(SDKS))
def test_an_http_error(ask, status, outcome, provider, metrics):
    provider.replies(status)
    assert outcomes_of(lambda: ask(provider.url, False), metrics) == {outcome: 2}


def test_groqs_own_check_of_the_json(provider, metrics):
    provider.replies(lambda handler: handler.reply({"error": {"message": "no", "code": "json_validate_failed"}}, 400))
    assert outcomes_of(lambda: by_groq(provider.url, False), metrics) == {"malformed_json": 2}


@pytest.mark.parametrize("ask", [by_groq, by_litellm])
def test_an_error_in_the_middle_of_a_stream(ask, provider, metrics):
    provider.replies([*chat_chunks(CUT, None), {"error": {"message": "overloaded", "code": 503}}])
    assert outcomes_of(lambda: list(ask(provider.url, True)), metrics) == {"provider_error": 2}


def test_coheres_tool_calls(provider):
    def event(kind, arguments):
        return {"type": kind, "index": 0, "delta": {"message": {"tool_calls": tool_calls(arguments)[0]}}}

    end = {"type": "message-end", "delta": {"finish_reason": "TOOL_CALL"}}
    provider.replies([event("tool-call-start", ""), event("tool-call-delta", GOOD), end])
    assert reading_of(by_cohere(provider.url, True), True).items == ENTRIES


def bedrock(url):
    import boto3
    from botocore.config import Config

    config = Config(retries={"total_max_attempts": 1})
    return boto3.Session().client("bedrock-runtime", "us-east-1", endpoint_url=url, config=config)


@pytest.mark.parametrize(("prompt", "outcome"), [("good", "ok"), ("limit", "truncated")])
def test_bedrock(prompt, outcome):
    turns = {"modelId": "m", "messages": [{"role": "user", "content": [{"text": prompt}]}]}
    native = {"modelId": "m", "body": f'{{"messages": [{{"content": "{prompt}"}}]}}'}
    with bedrock_provider() as url:
        client = bedrock(url)
        readings = [
            reading_of(client.converse(**turns), False),
            reading_of(client.converse_stream(**turns)["stream"], True),
            reading_of(client.invoke_model_with_response_stream(**native)["body"], True),
        ]
    assert [each.outcome for each in readings] == [outcome] * 3


def test_bedrock_cannot_be_reached(metrics):
    client = bedrock(f"http://127.0.0.1:{free_port()}")
    assert outcomes_of(lambda: client.converse(modelId="m", messages=[]), metrics) == {"provider_error": 2}


@pytest.mark.parametrize(
    ("name", "outcome"), [("ModelBehaviorError", "schema_mismatch"), ("ModelRefusalError", "refused")]
)
def test_the_exceptions_of_openai_agents(name, outcome, metrics):
    import agents

    assert outcomes_of(mock.Mock(side_effect=[getattr(agents, name)("no") for _ in range(2)]), metrics) == {outcome: 2}
