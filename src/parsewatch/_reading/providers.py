"""Where each provider keeps the parts of a response, and of a stream's chunks. No SDK is imported."""

from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from parsewatch._reading.paths import fields_of, find, first_names, get, select
from parsewatch._reading.stops import VERDICTS


class Format(NamedTuple):
    """Paths, in the syntax of `paths`."""

    marks: tuple[str, ...]
    """All of these are present. They are strict, so that a model's parsed answer is not taken for a response."""
    text: str = ""
    calls: str = ""
    """Tool calls. Each has its arguments in one of ARGUMENT_FIELDS, and may have a `name`."""
    other: str = ""
    """Output that we cannot read, and that is no failure."""
    stop: str = ""
    """The first reason that tells of a failure wins."""
    refusal: str = ""
    blocked: str = "[amazon-bedrock-guardrailAction=INTERVENED]"
    error: str = ""
    unfinished: str = ""
    """Of a whole response: it says that there was more to come."""
    model: str = "model"
    id: str = "id"
    """The field that tells one response from another with the same text."""
    always_stops: bool = False
    """A response with no stop reason is what the SDK made of a stream that broke off."""
    tool_index: str = ""
    """In a stream: which block a fragment belongs to."""
    not_an_answer: str = ""
    """In a stream: the block that starts here is commentary, or a call to the provider's own tool."""
    has_paths: bool = False
    """In a stream: arguments may come as values, each with its JSON path."""

    @property
    def unusual(self) -> str:
        """In a chunk: all that matters beside the first choice's text and tool calls."""
        others = self.other, self.stop, self.refusal, self.blocked, self.error, self.not_an_answer
        return " ".join((*others, "choices.0[index=true] choices.1 candidates.0[index=true] candidates.1"))


_GROUP = itemgetter(1)
_MAX_CHOICES = 128
ARGUMENT_FIELDS = ("arguments", "input", "args", "partial_json", "delta")
_BUILT_IN_CALLS = (
    "computer_call|shell_call|local_shell_call|apply_patch_call|mcp_approval_request|image_generation_call"
)
_RESPONSE_EVENTS = """
    created output_item.added output_text.delta function_call_arguments.delta reasoning_text.delta
    reasoning_summary_text.delta"""
_BLOCK_REASONS = "SAFETY|BLOCKLIST|PROHIBITED_CONTENT|IMAGE_SAFETY|MODEL_ARMOR|JAILBREAK|OTHER"


def _chat(choice: str, message: str, *marks: str) -> Format:
    """`choice` and `message` say where those are; "" is the response itself."""
    return Format(
        marks,
        text=f"{message}.content {message}.content.*[type=text].text {choice}.text",
        calls=f"{message}.tool_calls.*.function {message}.tool_calls.*.custom {message}.function_call",
        other=f"{message}.audio {message}.images",
        # LiteLLM and OpenRouter rewrite some failures to "stop", and keep the original.
        stop=f"{choice}.provider_specific_fields.native_finish_reason {choice}.native_finish_reason "
        f"{choice}.finish_reason",
        error=f"error {choice}.error x_groq.error",
        refusal=f"{message}.refusal",
        tool_index=f"{message}.tool_calls.*.index",
    )


def _langchain(kind: str, calls: str) -> Format:
    reasons = "normalized_finish_reason incomplete_details.reason finish_reason stop_reason done_reason status"
    return Format(
        (f"[type={kind}]", "content", "response_metadata"),
        text="content content.* content.*[type=text|output_text][phase=|final_answer].text",
        calls=calls,
        stop=" ".join(f"response_metadata.{reason}" for reason in reasons.split()),
        refusal="additional_kwargs.refusal content.*[type=refusal]",
        blocked=f"response_metadata.prompt_feedback[block_reason={_BLOCK_REASONS}|true]",
        model="response_metadata.model_name response_metadata.model response_metadata.model_id",
        id="",
        tool_index="tool_call_chunks.*.index",
    )


_OLLAMA = Format(
    ("done", "model done_reason", "message.role message.content response"),
    text="message.content response",
    calls="message.tool_calls.*.function",
    stop="done_reason",
    unfinished="[done=]",
)
_FINAL_MESSAGES = "output.*[type=message][phase=|final_answer].content.*"

RESPONSES = (
    _chat("choices.0", "choices.0.message", "[object=chat.completion|text_completion]"),
    # Anthropic
    Format(
        ("[type=message][role=assistant|]", "content", "content.0.type stop_reason usage.input_tokens"),
        text="content.*[type=text].text",
        calls="content.*[type=tool_use]",
        stop="stop_reason",
        always_stops=True,
    ),
    # OpenAI Responses
    Format(
        ("[object=response]", "output status"),
        text=f"{_FINAL_MESSAGES}[type=output_text].text",
        calls="output.*[type=function_call|custom_tool_call]",
        other=f"output.*[type={_BUILT_IN_CALLS}]",
        stop="incomplete_details.reason error.code status",
        refusal=f"{_FINAL_MESSAGES}[type=refusal]",
    ),
    _langchain("ai", "tool_calls.* invalid_tool_calls.*"),
    # A chunk's `tool_calls` are completed by guessing; the raw fragments are what the model wrote.
    _langchain("AIMessageChunk", "tool_call_chunks.*"),
    # Gemini, whose chunks have the same form
    Format(
        (
            f"candidates.0.content.parts candidates.0[finish_reason={'|'.join(VERDICTS).upper()}] "
            "candidates.0[finish_reason=true] prompt_feedback.block_reason "
            "usage_metadata.prompt_token_count usage_metadata.total_token_count",
        ),
        text="candidates.0.content.parts.*[thought=].text",
        calls="candidates.0.content.parts.*.function_call",
        other="candidates.0.content.parts.*.inline_data",
        stop="candidates.0.finish_reason",
        blocked=f"prompt_feedback[block_reason={_BLOCK_REASONS}]",
        model="model_version",
        has_paths=True,
    ),
    # Bedrock Converse
    Format(
        ("stop_reason", "output.message.role output.message.content.0 usage.input_tokens"),
        text="output.message.content.*.text output.message.content.*.citations_content.content.*.text",
        calls="output.message.content.*.tool_use[type=|tool_use]",
        stop="stop_reason",
    ),
    # Ollama, whose chunks have the same form
    _OLLAMA._replace(marks=(*_OLLAMA.marks, "created_at done_reason eval_count total_duration message.role")),
    # llama.cpp's own, whose chunks have the same form
    Format(("stop_type tokens_predicted id_slot", "content"), text="content", stop="stop_type"),
    # Gemini's Interactions
    Format(
        ("[object=interaction] steps.*[type=model_output|function_call] usage.total_input_tokens", "status", "id"),
        text="steps.*[type=model_output].content.*[type=text].text outputs.*[type=text].text",
        calls="steps.*[type=function_call] outputs.*[type=function_call]",
        other="steps.*[type=model_output].content.*[type=image|audio|video]",
        stop="status",
    ),
    # Llama and Titan on Bedrock
    Format(("generation_token_count", "generation"), text="generation", stop="stop_reason"),
    Format(("input_text_token_count", "results"), text="results.0.output_text", stop="results.0.completion_reason"),
    # pydantic-ai
    Format(
        ("[kind=response]", "parts", "parts.0.part_kind timestamp"),
        text="parts.*[part_kind=text].content",
        calls="parts.*[part_kind=tool-call]",
        stop="finish_reason",
        unfinished="[state=incomplete|interrupted|suspended]",
        model="model_name",
    ),
    # Servers that speak Chat and leave `object` out; then one choice, and one message, on their own.
    _chat(
        "choices.0",
        "choices.0.message",
        "choices.0.message.role choices.0.message.content choices.0.finish_reason choices.0.error.message",
    ),
    # Those two name no model, so a `model` beside them is a parsed answer's own text. Cohere's form is a choice's.
    _chat("", "message", "message[role=assistant]", "finish_reason")._replace(model=""),
    _chat("choice", "", "[role=assistant]", "content tool_calls refusal")._replace(model=""),
    Format(("[object=error]", "message", "code"), error="message", model=""),
)
# What a model's own address sent is no parsed answer, so less has to mark it.
BODIES = (*RESPONSES, _OLLAMA)
_ERROR_FIELDS = {"error", "type", "id", "object", "request_id", "user_id", "error_type", "created"}
_BLOCKS = """
    *[type=thinking].thinking *[type=redacted_thinking].data *[type=tool_use|server_tool_use|mcp_tool_use].input"""

CHUNKS = (
    _chat(
        "choices.0",
        "choices.0.delta",
        "[object=chat.completion.chunk|text_completion] choices.0.delta x_groq.error",
    ),
    # Anthropic
    Format(
        ("[type=message_start|content_block_start|content_block_delta|message_delta|message_stop]",),
        text="delta[type=text_delta].text",
        calls="content_block[type=tool_use] delta[type=input_json_delta]",
        stop="delta.stop_reason",
        model="message.model",
        tool_index="index",
        not_an_answer="content_block[type=server_tool_use|mcp_tool_use]",
    ),
    # OpenAI Responses. Its last event holds the whole response, which replaces these.
    Format(
        (f"[type={'|'.join(f'response.{each}' for each in _RESPONSE_EVENTS.split())}]",),
        text="[type=response.output_text.delta].delta",
        calls="[type=response.function_call_arguments.delta]",
        model="response.model",
        tool_index="output_index",
        not_an_answer="item[phase=commentary]",
    ),
    # Bedrock Converse
    Format(
        ("content_block_start content_block_delta message_stop",),
        text="content_block_delta.delta.text",
        calls="content_block_start.start.tool_use content_block_delta.delta.tool_use",
        stop="message_stop.stop_reason",
        tool_index="content_block_start.content_block_index content_block_delta.content_block_index",
        not_an_answer="content_block_start.start.tool_use[type=server_tool_use]",
    ),
    # Cohere
    Format(
        ("[type=message-start|content-start|content-delta|tool-call-start|tool-call-delta|message-end]",),
        text="delta.message.content.text",
        calls="delta.message.tool_calls.function",
        stop="delta.finish_reason",
        error="delta.error",
        tool_index="index",
    ),
    # Gemini's Interactions
    Format(
        ("[event_type=interaction.created|step.start|step.delta|interaction.completed]",),
        text="step[type=model_output].content.*[type=text].text delta[type=text].text",
        calls="step[type=function_call] delta[type=arguments_delta]",
        stop="[event_type=interaction.completed].interaction.status",
        model="interaction.model",
        tool_index="index",
    ),
    *BODIES,
    Format(("error [type=error]",), error="error type", model=""),
    Format(("[type=response.refusal.delta]",), refusal="delta"),
)
LAST_EVENT = "[type=response.completed|response.incomplete|response.failed].response"
# By the openai SDK's stream helper, by Mistral's SDK, and by Bedrock, which leaves it as JSON.
WRAPPED_CHUNK = "[type=chunk].chunk data[choices=true] chunk.bytes"


def format_of(node: Any, formats: tuple[Format, ...]) -> Format | None:
    if isinstance(node, list) or (isinstance(node, dict) and node.keys().isdisjoint(_marking_keys())):
        return None
    for each in formats:
        if (found := find(node, each.marks)) and len(set(map(_GROUP, found))) == len(each.marks):
            return each
    return None


@cache
def _marking_keys() -> set[str]:
    return first_names(" ".join(each.marks[0] for each in CHUNKS))


@cache
def response_fields() -> set[str]:
    """Those at the top of a response that hold its answer, or that providers add beside it."""
    read = first_names(" ".join(f"{each.text} {each.calls} {each.other}" for each in RESPONSES))
    return read | {"citations", "search_results", "context", "tools", "annotations", "errors", "tokens", "timings"}


def unwrap(response: Any) -> Any:
    """The message in what LangChain returns with `include_raw=True`, or one around a list of content blocks."""
    if isinstance(response, dict):
        return get(response, "raw") if "parsing_error" in response else response
    # Dicts with a type and a text could as well be an answer's entries.
    if isinstance(response, list) and response and get(response[0], "type"):
        is_sdks = not isinstance(response[0], dict) and fields_of(response[0]).keys() >= {"type", "text"}
        if (is_sdks and get(response[0], "type") == "text") or select(response, _BLOCKS):
            return {"type": "message", "content": response, "stop_reason": "end_turn"}
    return response


def error_in(body: Any) -> Any:
    """The error, if the body is nothing else."""
    error = body.get("error") if isinstance(body, dict) and body.keys() <= _ERROR_FIELDS else None
    return error if error and (isinstance(error, str) or get(error, "message")) else None


def by_choice(node: Any) -> list[tuple[int, Any]]:
    """A response or chunk with several choices, as several with one."""
    name = "choices" if (choices := get(node, "choices")) else "candidates"
    choices = choices or get(node, name)
    if not choices or not isinstance(choices, list) or (len(choices) == 1 and not get(choices[0], "index")):
        return [(0, node)]
    numbered = ((get(choice, "index"), place, choice) for place, choice in enumerate(choices[:_MAX_CHOICES]))
    return [
        (index if index in range(_MAX_CHOICES) else place, {**fields_of(node), name: [choice]})
        for index, place, choice in numbered
    ]
