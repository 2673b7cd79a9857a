"""Whether an HTTP request asks a model, and what shape of answer it asks for. Pure."""

import re
from typing import Any, NamedTuple

from _parsewatch_boot.routes import COMMON_PATH, MODELS_PATH, NAMING_PATH
from parsewatch._calls.wording import scalars
from parsewatch._events import Outcome, Prompt
from parsewatch._forking import cached_property
from parsewatch._reading.declared import Declared, declared
from parsewatch._reading.paths import get, select, select_each
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import ANY_JSON, Shape
from parsewatch._reading.syntax import parse_body
from parsewatch._wire.quoted import quoted_schema

_READABLE_PATH = re.compile(r"(?:/completions|/responses|/messages|enerateContent|/converse)/?$")

_PROMPT_FIELDS = ("messages", "input", "contents", "prompt")
_SYSTEM = "system instructions system_instruction"
_KEPT_BY_PROVIDER = """
    previous_response_id previous_interaction_id conversation cached_content prompt.id prompt.variables context"""
_PARAMS = """
    model system instructions temperature top_p top_k seed stop stop_sequences max_tokens max_completion_tokens
    max_output_tokens frequency_penalty presence_penalty reasoning reasoning_effort thinking response_format text
    tools tool_choice output_config generationConfig systemInstruction options format"""

# Paths, in the syntax of `paths`, which also takes each name in camel case.
_SCHEMAS = """
    response_format.json_schema.schema response_format.schema response_format.*.schema text.format.schema
    response_format[type=json_object].json_schema output_config.format.schema output_format.schema
    generation_config.response_json_schema generation_config.response_schema
    generation_config.response_format.text.schema output_config.text_format.structure.json_schema.schema
    structured_outputs.json guided_json json_schema format"""
_SCHEMA_NAMES = "response_format.json_schema.name text.format.name"
_ANY_JSON = """
    response_format[type=json_object|json_schema] response_format[mime_type=application/json]
    response_format.*[mime_type=application/json] text.format[type=json_object] [format=json]
    generation_config[response_mime_type=application/json] structured_outputs[json_object=true]
    generation_config.response_format.text[mime_type=application/json]"""
_PAUSED_TURN = "0[role=assistant].content.*[type=server_tool_use|mcp_tool_use|compaction]"
_NOT_JSON = "generation_config[response_mime_type=text/x.enum]"
_TOOLS = (
    "tools.*.function tools.*.custom tools.*.function_declarations.* tools.* functions.* tool_config.tools.*.tool_spec"
)
_TOOL_SCHEMAS = "parameters_json_schema parameters input_schema.json input_schema"
_NAMED_TOOLS = """
    tool_choice.function.name tool_choice.name function_call.name tool_config.tool_choice.tool.name
    tool_choice.allowed_tools[mode=required].tools.*.function.name tool_choice[mode=required].tools.*.name
    tool_config.function_calling_config[mode=ANY|any].allowed_function_names.*
    generation_config.tool_choice.allowed_tools[mode=any].tools.*"""
_SOME_TOOL = """
    [tool_choice=required|any|REQUIRED] tool_choice[type=any] tool_config.tool_choice.any
    tool_config.function_calling_config[mode=ANY|any] generation_config[tool_choice=any]"""


def copy_of(data: Any) -> Any:
    """A body that a library is handed as data. The application goes on adding to its list of messages."""
    return (
        {key: list(value) if isinstance(value, list) else value for key, value in data.items()}
        if isinstance(data, dict)
        else None
    )


class _Fields(NamedTuple):
    """What stands at each group of paths."""

    system: list[Any]
    named_tools: list[Any]
    some_tool: list[Any]
    schemas: list[Any]
    schema_names: list[Any]
    any_json: list[Any]
    not_json: list[Any]


_FIELDS = _SYSTEM, _NAMED_TOOLS, _SOME_TOOL, _SCHEMAS, _SCHEMA_NAMES, _ANY_JSON, _NOT_JSON


class ModelRequest:
    def __init__(self, path: str, body: Any, content: object = None) -> None:
        """`content` is what was sent, which tells apart requests whose body we cannot read."""
        self._path, self._digest = path, 0 if body or not isinstance(content, bytes) else hash(content)
        self._body: dict[str, Any] = body if isinstance(body, dict) else {}
        self._prompt = next((self._body[field] for field in _PROMPT_FIELDS if field in self._body), None)

    @property
    def asks_a_model(self) -> bool:
        has_prompt = isinstance(self._prompt, list | str | dict)
        if MODELS_PATH.search(self._path):
            return has_prompt or not self._body  # We cannot read a body that is streamed or compressed.
        name = self._body.get("model") or self._body.get("anthropic_version") or self._body.get("agent")
        names_a_model = isinstance(name, str) or NAMING_PATH.search(self._path) is not None
        return has_prompt and names_a_model and COMMON_PATH.search(self._path) is not None

    @property
    def has_readable_format(self) -> bool:
        """Whether we know every form that a completion takes on its path."""
        return _READABLE_PATH.search(self._path) is not None

    @cached_property
    def _fields(self) -> _Fields:
        return _Fields(*select_each(self._body, _FIELDS))

    @cached_property
    def messages(self) -> list[Any]:
        turns = self._prompt if isinstance(self._prompt, list) else [] if self._prompt is None else [self._prompt]
        return [*({"role": "system", "content": each} for each in self._fields.system), *turns]

    @property
    def size(self) -> int:
        return sum(len(each) for each in scalars(self.messages) if isinstance(each, str))

    @property
    def prompt(self) -> Prompt | None:
        params = {name: self._body[name] for name in _PARAMS.split() if name in self._body}
        return None if self._prompt is None else Prompt(self._prompt, params)

    @cached_property
    def tools(self) -> dict[str, Any]:
        """By name."""
        listed = select(self._body, _TOOLS)
        return {name: each for each in listed if isinstance(each, dict) and isinstance(name := each.get("name"), str)}

    def shape_for(self, tool: str | None) -> Declared | None:
        """A tool that takes free text, or is the provider's own, has none."""
        return _declared(select(self.tools.get(tool or ""), _TOOL_SCHEMAS))

    def offers(self, tool: str | None) -> bool:
        """False only where that is certain: a provider's own tools, and those that it looks up, go by other names."""
        if tool is None or (tool in self.tools and tool in (self.required_tools or self.tools)):
            return True
        listed = select(self._body, "tools.*")
        return not self.tools or not all(map(self.shape_for, self.tools)) or len(listed) > len(self.tools)

    @cached_property
    def required_tools(self) -> list[str]:
        """The model has to call one of these."""
        named, some = self._fields.named_tools, self._fields.some_tool
        return [name for name in named if isinstance(name, str)] or list(self.tools if some else ())

    @cached_property
    def declared_shape(self) -> Shape | None:
        """For text, from the request's own fields."""
        fields = self._fields
        return None if fields.not_json else _declared(fields.schemas) or (ANY_JSON if fields.any_json else None)

    @cached_property
    def shape(self) -> Shape | None:
        """For text. A schema that the prompt quotes says more than "any JSON" does."""
        if isinstance(self.declared_shape, Declared):
            return self.declared_shape
        return _declared([quoted_schema(self.messages)]) or self.declared_shape

    @cached_property
    def keys(self) -> frozenset[str] | None:
        """Those of the JSON that the answer has to be, as far as they are declared. None if it need not be JSON."""
        if len(self.required_tools) == 1:
            return frozenset((self.shape_for(self.required_tools[0]) or ANY_JSON).names)
        return (
            frozenset((self.declared_shape or ANY_JSON).names) if self.declared_shape or self.required_tools else None
        )

    @property
    def title(self) -> object:
        """The name of the type that the answer has to be."""
        if len(self.required_tools) == 1:
            tool = self.shape_for(self.required_tools[0])
            return get(tool and tool.schema, "title") or self.required_tools[0]
        schema = self.shape.schema if self.shape else None
        return get(schema, "title") or next(iter(self._fields.schema_names), None)

    @property
    def conversation(self) -> list[Any]:
        """The messages, after whatever the provider keeps of earlier ones."""
        kept = select(self._body, _KEPT_BY_PROVIDER)
        return [repr(kept), *self.messages] if kept else self.messages or [self._digest]

    @property
    def goes_on(self) -> bool:
        """Whether it asks for the rest of an answer that the provider paused."""
        return bool(select(self._body, "continuation_token") or select(self.messages[-1:], _PAUSED_TURN))

    @cached_property
    def prefill(self) -> str:
        """The start of a JSON answer, where the application wrote it for the model."""
        last = self._prompt[-1] if isinstance(self._prompt, list) and self._prompt else None
        if not isinstance(last, dict) or last.get("role") != "assistant":
            return ""
        text = "".join(each for each in select(last, "content content.*.text") if isinstance(each, str))
        return text if text and read_reply(Reply(f'{text}"'), ANY_JSON).outcome is Outcome.UNBALANCED_JSON else ""


def _declared(candidates: list[Any]) -> Declared | None:
    # Bedrock and vLLM take the schema as a string.
    schemas = (parse_body(each) if isinstance(each, str) and "{" in each else each for each in candidates)
    return next((declared(each) for each in schemas if isinstance(each, dict)), None)
