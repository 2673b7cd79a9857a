"""Where each provider keeps the parts of a response, and of a stream's chunks. No SDK is imported."""

from functools import cache
from typing import Any, NamedTuple

from parsewatch._reading.paths import first_names, get, select_each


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
    blocked: str = ""
    error: str = ""
    model: str = "model"
    id: str = "id"
    """The field that tells one response from another with the same text."""
    always_stops: bool = False
    """A response with no stop reason is what the SDK made of a stream that broke off."""
    tool_index: str = ""
    """In a stream: which tool call a fragment of arguments belongs to."""
    not_an_answer: str = ""
    """In a stream: the tool call that starts here is the provider's own."""


ARGUMENT_FIELDS = ("arguments", "input", "args", "partial_json", "delta")
_BUILT_IN_CALLS = (
    "computer_call|shell_call|local_shell_call|apply_patch_call|mcp_approval_request|image_generation_call"
)
_BLOCK_REASONS = "SAFETY|BLOCKLIST|PROHIBITED_CONTENT|IMAGE_SAFETY|MODEL_ARMOR|JAILBREAK|OTHER"


def _chat(choice: str, message: str, *marks: str) -> Format:
    """`choice` and `message` say where those are; "" is the response itself."""
    return Format(
        marks,
        text=f"{message}.content {message}.content.*[type=text].text {choice}.text",
        calls=f"{message}.tool_calls.*.function {message}.tool_calls.*.custom {message}.function_call",
        other=f"{message}.audio {message}.images",
        # LiteLLM rewrites some failures to "stop", and keeps the original here.
        stop=f"{choice}.provider_specific_fields.native_finish_reason {choice}.finish_reason",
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


_FIRST_CHOICE = "choices.*[index=]"
_FIRST_CANDIDATE = "candidates.*[index=]"
_FINAL_MESSAGES = "output.*[type=message][phase=|final_answer].content.*"

RESPONSES = (
    _chat("choices.0", "choices.0.message", "[object=chat.completion|text_completion]"),
    # Anthropic
    Format(
        ("[type=message][role=assistant|]", "content", "stop_reason usage model"),
        text="content.*[type=text].text",
        calls="content.*[type=tool_use]",
        stop="stop_reason",
        always_stops=True,
    ),
    # OpenAI Responses
    Format(
        ("[object=response]",),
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
            "candidates.0.content.parts candidates.0.finish_reason prompt_feedback.block_reason "
            "usage_metadata.prompt_token_count usage_metadata.total_token_count",
        ),
        text=f"{_FIRST_CANDIDATE}.content.parts.*[thought=].text",
        calls=f"{_FIRST_CANDIDATE}.content.parts.*.function_call",
        other=f"{_FIRST_CANDIDATE}.content.parts.*.inline_data",
        stop=f"{_FIRST_CANDIDATE}.finish_reason",
        blocked=f"prompt_feedback[block_reason={_BLOCK_REASONS}]",
        model="model_version",
    ),
    # Bedrock Converse
    Format(
        ("stop_reason", "output"),
        text="output.message.content.*.text output.message.content.*.citations_content.content.*.text",
        calls="output.message.content.*.tool_use",
        stop="stop_reason",
    ),
    # Ollama, whose chunks have the same form
    Format(
        ("done", "model done_reason", "message.role message.content response"),
        text="message.content response",
        calls="message.tool_calls.*.function",
        stop="done_reason",
    ),
    # pydantic-ai
    Format(
        ("[kind=response]", "parts"),
        text="parts.*[part_kind=text].content",
        calls="parts.*[part_kind=tool-call]",
        stop="finish_reason",
        model="model_name",
    ),
    # Servers that speak Chat and leave `object` out; then one choice, and one message, on their own.
    _chat(
        "choices.0",
        "choices.0.message",
        "choices.0.message.role choices.0.message.content choices.0.finish_reason",
    ),
    # Those two and an error name no model, so a `model` beside them is a parsed answer's own text.
    _chat("", "message", "message[role=assistant]", "finish_reason")._replace(model=""),
    _chat("choice", "", "[role=assistant]", "content tool_calls refusal")._replace(model=""),
    # An error body, as in a batch result or in the middle of a stream
    Format(("error.message", "error.type error.status"), error="error", model=""),
)

CHUNKS = (
    _chat(
        _FIRST_CHOICE,
        f"{_FIRST_CHOICE}.delta",
        "[object=chat.completion.chunk|text_completion] choices.0.delta",
    ),
    # Anthropic
    Format(
        ("[type=message_start|content_block_start|content_block_delta|message_delta]",),
        text="delta[type=text_delta].text",
        calls="content_block[type=tool_use] delta[type=input_json_delta]",
        stop="delta.stop_reason",
        model="message.model",
        tool_index="index",
        not_an_answer="content_block[type=server_tool_use|mcp_tool_use]",
    ),
    # OpenAI Responses. Its last event holds the whole response, which replaces these.
    Format(
        ("[type=response.output_text.delta|response.function_call_arguments.delta]",),
        text="[type=response.output_text.delta].delta",
        calls="[type=response.function_call_arguments.delta]",
        tool_index="output_index",
    ),
    # Bedrock Converse
    Format(
        ("content_block_start content_block_delta message_stop",),
        text="content_block_delta.delta.text",
        calls="content_block_start.start.tool_use content_block_delta.delta.tool_use",
        stop="message_stop.stop_reason",
        tool_index="content_block_start.content_block_index content_block_delta.content_block_index",
    ),
    *RESPONSES,
    Format(("error [type=error]",), error="error type"),
    Format(("[type=response.refusal.delta]",), refusal="delta"),
)
LAST_EVENT = "[type=response.completed|response.incomplete|response.failed].response"
# The openai SDK's stream helper wraps each chunk in an event.
WRAPPED_CHUNK = "[type=chunk].chunk"


def format_of(node: Any, formats: tuple[Format, ...]) -> Format | None:
    if isinstance(node, list) or (isinstance(node, dict) and node.keys().isdisjoint(_marking_keys())):
        return None
    return next((each for each in formats if all(select_each(node, each.marks))), None)


@cache
def _marking_keys() -> set[str]:
    return first_names(" ".join(each.marks[0] for each in CHUNKS))


def unwrap(response: Any) -> Any:
    """The message inside what LangChain returns with `include_raw=True`."""
    if isinstance(response, dict) and "parsing_error" in response:
        return get(response, "raw")
    return response
