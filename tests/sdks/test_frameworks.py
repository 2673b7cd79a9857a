"""Failures that the real SDKs and frameworks pass over in silence, and the exceptions that they do raise."""

import asyncio
import json
from contextlib import suppress

import instructor
import openai
import pytest
import tenacity
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser
from langchain_openai import ChatOpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from support.answers import chat, chat_chunks, message, message_events, response, tool_calls

import parsewatch as pw
from parsewatch._calls.book import book

pytestmark = pytest.mark.xdist_group("sdks")


class Report(BaseModel):
    title: str
    risks: list[str] = []


GOOD = '{"title": "t", "risks": ["late", "over budget"]}'
CUT = GOOD[:-7]
MISNAMED = GOOD.replace("risks", "Risks")
NO_TITLE = '{"risks": ["late"]}'
REFUSAL = chat(None, refusal="I cannot.")
ASK = {"model": "gpt-test", "messages": [{"role": "user", "content": "hi"}]}


def tool(arguments, reason="tool_calls", name="Report"):
    return chat(None, reason, tool_calls=tool_calls(arguments, name))


def langchain(provider, **options):
    client = pw.instrument(openai.DefaultHttpxClient())
    return ChatOpenAI(model="gpt-test", base_url=provider.url, api_key="none", http_client=client, **options)


def chat_parse(provider):
    return provider.openai().chat.completions.parse(**ASK, response_format=Report)


def responses_parse(provider):
    return provider.openai().responses.parse(model="gpt-test", input="hi", text_format=Report)


def anthropic_parse(provider):
    return provider.anthropic().messages.parse(**ASK, max_tokens=9, output_format=Report)


def anthropic_stream(provider):
    with provider.anthropic().messages.stream(**ASK, max_tokens=9) as stream:
        return stream.get_final_message()


def json_parser(provider):
    return (langchain(provider) | JsonOutputParser()).invoke("hi")


def json_parser_stream(provider):
    return list((langchain(provider) | JsonOutputParser()).stream("hi"))


def pydantic_parser(provider):
    return (langchain(provider) | PydanticOutputParser(pydantic_object=Report)).invoke("hi")


def function_calling(provider):
    return langchain(provider).with_structured_output(Report, method="function_calling").invoke("hi")


def function_calling_stream(provider):
    return langchain(provider, streaming=True).with_structured_output(Report, method="function_calling").invoke("hi")


def json_mode(provider):
    return langchain(provider).with_structured_output(Report, method="json_mode").invoke("hi")


def instructor_tools(provider):
    return instructor.from_openai(provider.openai()).chat.completions.create(**ASK, response_model=Report)


def instructor_markdown(provider):
    client = instructor.from_openai(provider.openai(), mode=instructor.Mode.MD_JSON)
    return client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "hi"}], response_model=Report
    )


def instructor_partial(provider):
    return list(instructor.from_openai(provider.openai()).chat.completions.create_partial(**ASK, response_model=Report))


def agent(provider, output_type=Report, tools=()):
    model = OpenAIChatModel("gpt-test", provider=OpenAIProvider(openai_client=provider.async_openai()))
    return asyncio.run(Agent(model, output_type=output_type, tools=tools).run("hi")).output


def native_agent(provider):
    return agent(provider, NativeOutput(Report))


SILENT = [
    (chat_parse, chat(""), "empty_response"),
    (chat_parse, REFUSAL, "refused"),
    (responses_parse, response([], "max_output_tokens"), "truncated"),
    (responses_parse, response([{"type": "refusal", "refusal": "No."}]), "refused"),
    (anthropic_parse, message([], "max_tokens"), "truncated"),
    (anthropic_parse, message([]), "empty_response"),
    (anthropic_parse, message([], "refusal"), "refused"),
    *(
        (parser, chat(CUT, reason), outcome)
        for parser in (json_parser, pydantic_parser)
        for reason, outcome in [("length", "truncated"), ("stop", "unbalanced_json"), ("content_filter", "filtered")]
    ),
    (json_parser, chat(NO_TITLE), "schema_mismatch"),
    (function_calling, tool(CUT, "length"), "truncated"),
    (function_calling, tool(CUT, "stop"), "unbalanced_json"),
    (function_calling, chat(""), "empty_response"),
    (function_calling, chat("Nothing to report."), "no_json_found"),
    (json_mode, chat(CUT), "unbalanced_json"),
    (chat_parse, chat(MISNAMED), "missing_key"),
    (instructor_tools, tool(MISNAMED), "missing_key"),
    (agent, tool(MISNAMED, name="final_result"), "missing_key"),
    (instructor_markdown, chat('{"parts": [{"title": "inner"}, {"ti'), "unbalanced_json"),
    (instructor_partial, chat_chunks(CUT, "length", tool="Report"), "truncated"),
    (json_parser_stream, chat_chunks(CUT, None), "truncated"),
    (json_parser_stream, chat_chunks("Nothing to report."), "no_json_found"),
    (function_calling_stream, chat_chunks(CUT, "stop", tool="Report"), "unbalanced_json"),
    (anthropic_stream, message_events(CUT, None, tool=True), "truncated"),
]


def name(value):
    return value if isinstance(value, str) else getattr(value, "__name__", "")


@pytest.mark.parametrize(("caller", "reply", "outcome"), SILENT, ids=name)
def test_a_failure_that_raises_nothing_gets_its_name(caller, reply, outcome, provider, metrics):
    provider.replies(reply)
    pw.watch("step", schema=Report)(caller)(provider)
    assert (metrics.outcomes(), metrics.results(), metrics.problems()) == ({outcome: 1}, {"swallowed": 1}, set())


@pytest.mark.parametrize(
    ("caller", "reply"),
    [
        (chat_parse, chat(GOOD)),
        (responses_parse, response(GOOD)),
        (anthropic_parse, message(GOOD)),
        (anthropic_stream, message_events(GOOD, "tool_use", tool=True)),
        (json_parser_stream, chat_chunks(GOOD)),
        (function_calling, tool(GOOD)),
        (instructor_tools, tool(GOOD)),
        (native_agent, chat(GOOD)),
    ],
    ids=name,
)
def test_a_good_answer_is_clean(caller, reply, provider, metrics):
    provider.replies(reply)
    assert pw.watch("step", schema=Report)(caller)(provider)
    assert (metrics.outcomes(), metrics.results(), metrics.total("requests_total")) == ({"ok": 1}, {"clean": 1}, 1)


RAISING = [
    (chat_parse, chat(CUT, "length"), "truncated"),
    (chat_parse, chat(CUT, "content_filter"), "filtered"),
    (chat_parse, chat(CUT), "unbalanced_json"),
    (chat_parse, 429, "provider_error"),
    (anthropic_parse, message(NO_TITLE), "schema_mismatch"),
    (anthropic_parse, 504, "timeout"),
    (instructor_tools, tool(CUT, "length"), "truncated"),
    (instructor_tools, tool(NO_TITLE), "schema_mismatch"),
    (instructor_tools, REFUSAL, "refused"),
    (instructor_tools, 400, "provider_error"),
    (instructor_markdown, chat("Nothing to report."), "no_json_found"),
    (json_parser, chat("Nothing to report."), "no_json_found"),
    (json_parser, REFUSAL, "refused"),
    (pydantic_parser, chat(NO_TITLE), "schema_mismatch"),
    (json_parser, 500, "provider_error"),
    (agent, tool(CUT, "length", "final_result"), "truncated"),
    (agent, tool(NO_TITLE, name="final_result"), "schema_mismatch"),
    (native_agent, chat(CUT, "content_filter"), None),
    (native_agent, 500, "provider_error"),
]


@pytest.mark.parametrize(("caller", "reply", "outcome"), RAISING, ids=name)
def test_an_exception_is_classified_and_adds_nothing_to_what_the_hooks_saw(caller, reply, outcome, provider, metrics):
    provider.replies(reply)
    with pytest.raises(Exception) as caught, pw.watch("hooked", schema=Report):
        caller(provider)
    pw.swallowed(caught.value, step="again")
    assert metrics.outcomes(step="again") == {}
    book.clear()
    pw.swallowed(caught.value, step="alone")
    answers = 1 if isinstance(reply, int) else provider.requests
    assert metrics.outcomes(step="hooked") == {outcome or "filtered": answers}
    assert metrics.outcomes(step="alone") == {outcome or "unbalanced_json": 1}


def test_a_timeout(provider, metrics):
    provider.replies(1.0)
    with pytest.raises(openai.APITimeoutError), pw.watch("step"):
        provider.openai(timeout=0.05, max_retries=0).chat.completions.create(**ASK)
    assert metrics.outcomes() == {"timeout": 1}


def test_stacked_retries_show(provider, metrics):
    provider.replies(500, 500, tool(NO_TITLE))
    with suppress(tenacity.RetryError), pw.watch("step", schema=Report, retrying=True):
        tenacity.retry(stop=tenacity.stop_after_attempt(3))(instructor_tools)(provider)
    assert metrics.total("requests_total") == provider.requests == 36
    assert (metrics.outcomes(), metrics.total("amplified_calls_total")) == ({"schema_mismatch": 12}, 1)


@pytest.mark.parametrize("shape", [Report, None])
def test_an_agents_tool_turns_are_judged_by_their_tools_and_are_no_retries(shape, provider, metrics):
    def search(title: str) -> str:
        return "found"

    turns = [tool(json.dumps({"title": "x"}) if shape is None else '{"title": 1}', name="search")]
    provider.replies(*turns, *[tool('{"query": "x"}', name="lookup")] * 3, chat(GOOD))
    with pw.watch("step", schema=shape):
        agent(provider, NativeOutput(Report), [search, _lookup()])
    assert (metrics.outcomes(), metrics.total("requests_total"), metrics.total("amplified_calls_total")) == (
        {"ok": 5},
        5,
        0,
    )


def _lookup():
    def lookup(query: str) -> str:
        return "found"

    return lookup


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [(tool(GOOD), "ok"), (tool(CUT, "stop"), "unbalanced_json"), (tool(CUT, "length"), "truncated")],
)
def test_langchain_messages_are_read_directly(reply, outcome, provider):
    provider.replies(reply)
    raw = langchain(provider).with_structured_output(Report, method="function_calling", include_raw=True).invoke("hi")
    assert pw.read(raw, Report).outcome == pw.read(raw["raw"].model_dump(), Report).outcome == outcome


def test_langchain_chunks_are_read_as_written_not_as_completed(provider):
    provider.replies(chat_chunks(CUT, "stop", tool="Report"))
    stream = pw.read_stream(langchain(provider).stream("hi"), Report)
    first, *rest = stream
    assert stream.reading.outcome == pw.read(sum(rest, first), Report).outcome == "unbalanced_json"
