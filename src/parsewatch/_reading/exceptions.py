"""What an exception says about the answer. Classes are matched by name, so no SDK is imported."""

import re
import traceback
from collections import Counter
from collections.abc import Iterator
from typing import Any

from parsewatch._events import Outcome
from parsewatch._reading.paths import get, select
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reply import Reply, from_data, from_response, to_reply
from parsewatch._reading.result import FieldErrors
from parsewatch._reading.shapes import ANY_JSON, Shape
from parsewatch._reading.stops import VERDICTS, of_error

_CLASSES = {
    Outcome.TRUNCATED: """
        openai.LengthFinishReasonError instructor.IncompleteOutputException pydantic_ai.OutputTokenLimitExceeded
        pydantic_ai.IncompleteToolCall langchain.IncompleteStreamError""",
    Outcome.FILTERED: """
        openai.ContentFilterFinishReasonError pydantic_ai.ContentFilterError litellm.ContentPolicyViolationError""",
    Outcome.REFUSED: "langchain.ModelRefusalError langchain.OpenAIRefusalError agents.ModelRefusalError",
    Outcome.EMPTY_RESPONSE: "pydantic_ai.ModelEmptyResponseError",
    Outcome.MALFORMED_JSON: "json.JSONDecodeError simplejson.JSONDecodeError",
    Outcome.SCHEMA_MISMATCH: "pydantic.ValidationError pydantic_core.ValidationError litellm.JSONSchemaValidationError",
    Outcome.TIMEOUT: """
        builtins.TimeoutError asyncio.TimeoutError concurrent.TimeoutError httpx.TimeoutException
        httpx2.TimeoutException requests.Timeout openai.APITimeoutError anthropic.APITimeoutError
        anthropic.RequestTimeoutError anthropic.GatewayTimeoutError botocore.ReadTimeoutError
        botocore.ConnectTimeoutError langchain.ModelTimeoutError pydantic_ai.ModelTimeoutError
        pydantic_ai.ModelRequestTimeout dspy.ConnectTimeout dspy.ReadTimeout dspy.WriteTimeout
        groq.APITimeoutError agents.ModelTimeoutError""",
    Outcome.PROVIDER_ERROR: """
        openai.APIError anthropic.APIError google.APIError ollama.ResponseError langchain.ModelError
        pydantic_ai.ModelAPIError botocore.ClientError botocore.ConnectionError botocore.HTTPClientError
        groq.APIError mistralai.MistralError mistralai.NoResponseError cohere.ApiError
        litellm.MidStreamFallbackError""",
}
# These say less than their cause does, if they have one that is known.
_WRAPPERS = {
    Outcome.SCHEMA_MISMATCH: """
        langchain.OutputParserException instructor.InstructorRetryException instructor.ResponseParsingError
        pydantic_ai.UnexpectedModelBehavior agents.ModelBehaviorError""",
    Outcome.PROVIDER_ERROR: """
        httpx.HTTPError httpx2.HTTPError requests.RequestException aiohttp.ClientError urllib.URLError
        builtins.ConnectionError""",
}
_BY_NAME = {name: outcome for outcome, names in _CLASSES.items() for name in names.split()}
_WRAPPERS_BY_NAME = {name: outcome for outcome, names in _WRAPPERS.items() for name in names.split()}
_BEDROCK_OPERATIONS = ("Converse", "InvokeModel")
_OTHER_AWS_SERVICE = re.compile(r"(?!.*(?:bedrock|/model/))\w+://[^/]+(?:\.amazonaws\.com|/.)")
_ANY_SERVICE = ("builtins", "asyncio", "concurrent", "httpx", "httpx2", "requests", "json", "pydantic", "pydantic_core")
_NO_COMPLETIONS = re.compile(r"/(?:embeddings|moderations|files|vector_stores|audio|images|batches|count_tokens)\b")
_LONGEST_CHAIN = 50
_MOST_ERRORS_SEEN = 1000

# No answer came, or the provider ended it. The caller's own code cannot cause these.
FROM_PROVIDER = frozenset(
    {Outcome.TRUNCATED, Outcome.FILTERED, Outcome.REFUSED, Outcome.TIMEOUT, Outcome.PROVIDER_ERROR}
)
NO_ANSWER = frozenset({Outcome.TIMEOUT, Outcome.PROVIDER_ERROR})


def causes(error: BaseException, *, with_context: bool = True) -> list[BaseException]:
    """The exception and those that are the same failure, outermost first: its causes, and the members of a group."""
    chain = [error]
    for each in chain:
        members = getattr(each, "exceptions", ()) if type(each).__name__.endswith("Group") else ()
        for cause in (each.__cause__ or (_restated(each) if with_context else None), *members):
            if cause is not None and len(chain) < _LONGEST_CHAIN and not any(cause is seen for seen in chain):
                chain.append(cause)
    return chain


def classify(chain: list[BaseException]) -> Outcome | None:
    """The outcome that an exception and its causes tell of, if any."""
    vague = None
    for each in chain:
        if outcome := _from_completion(each) or _from_class(each):
            return outcome
        vague = vague or _lookup(each, _WRAPPERS_BY_NAME)
    return vague


def of_http_error(status: object, code: object) -> Outcome:
    """`code` is the provider's own name for the error."""
    return VERDICTS[of_error(status if status in (408, 504) else code)] or Outcome.PROVIDER_ERROR


def is_from_model_sdk(chain: list[BaseException]) -> bool:
    """Any other timeout or broken connection could as well be a database's."""
    if any(_NO_COMPLETIONS.search(str(getattr(request, "url", ""))) for request in requests_of(chain)):
        return False
    names = ((name, each) for each in chain for name in _names(type(each)) if name in _BY_NAME)
    return any(name.partition(".")[0] not in _ANY_SERVICE and _is_of_a_model(each) for name, each in names)


def quoted(chain: list[BaseException]) -> Reply | None:
    """The answer, or the part of it, that an exception carries."""
    for each in chain:
        for name in ("doc", "llm_output"):
            if isinstance(text := getattr(each, name, None), str):
                return Reply(text)
        if first := _first_error(each):
            is_text = first["type"] == "json_invalid"
            return to_reply(first.get("input")) if is_text else _as_data(first.get("input"))
    return None


def requests_of(chain: list[BaseException]) -> list[object]:
    """The HTTP requests that the exceptions name. httpx's `request` property raises where there is none."""
    return [
        request for each in chain for name in ("request", "_request") if (request := vars(each).get(name)) is not None
    ]


def field_errors(chain: list[BaseException], shape: Shape | None) -> FieldErrors:
    """The fields that a pydantic error names, as far as the declared shape vouches for them."""
    counts: Counter[tuple[str, str]] = Counter()
    invalid = next((each for each in chain if hasattr(each, "error_count")), None)
    if shape is not None and shape.validator is not None and isinstance(invalid, Exception):
        shape.validator.count(invalid, counts)
    return counts


def _as_data(value: Any) -> Reply:
    """Never as a text: it is one value out of an answer."""
    return from_data(value if isinstance(value, dict | list) else [value])


def _restated(error: BaseException) -> BaseException | None:
    """The exception that was being handled, unless the handler did something else that failed in its turn."""
    handled = error.__context__
    if handled is None or handled.__traceback__ is None:
        return None
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    # One that tells of a failure by itself restates another only if the handler itself raised it.
    is_telling = _lookup(error, _BY_NAME) or _lookup(error, _WRAPPERS_BY_NAME)
    return handled if handled.__traceback__.tb_frame in (frames[-1:] if is_telling else frames) else None


def _first_error(error: Any) -> dict[str, Any] | None:
    is_pydantic = _lookup(error, _BY_NAME) is Outcome.SCHEMA_MISMATCH and hasattr(error, "error_count")
    return error.errors(include_url=False)[0] if is_pydantic and 0 < error.error_count() <= _MOST_ERRORS_SEEN else None


def _is_of_a_model(error: BaseException) -> bool:
    """botocore has one class for every AWS service."""
    is_elsewhere = _OTHER_AWS_SERVICE.match(str(get(getattr(error, "kwargs", None), "endpoint_url")))
    return not is_elsewhere and str(getattr(error, "operation_name", "Converse")).startswith(_BEDROCK_OPERATIONS)


def _from_completion(error: BaseException) -> Outcome | None:
    """instructor and LangChain attach the response, whose stop reason says more than the class."""
    response = getattr(error, "last_completion", None) or getattr(error, "raw_message", None)
    reply = from_response(response) if response is not None else None
    if reply is None or (error.__cause__ and _from_class(error.__cause__) in NO_ANSWER):
        return None
    if verdict := VERDICTS.get(reply.stop or ""):
        return verdict
    reading = read_reply(reply, ANY_JSON)
    return None if reading.understood or _lookup(error, _BY_NAME) else reading.outcome


def _from_class(error: Any) -> Outcome | None:
    if isinstance(error, AssertionError) and str(error).startswith("Unable to generate a response due to"):
        return Outcome.REFUSED  # instructor has no class for it.
    outcome = _lookup(error, _BY_NAME)
    if outcome is Outcome.MALFORMED_JSON:
        return _name_broken_text(getattr(error, "doc", None))
    if (first := _first_error(error)) and first["type"] == "json_invalid":
        return _name_broken_text(first.get("input"))
    if outcome is Outcome.PROVIDER_ERROR:
        if not _is_of_a_model(error):
            return None
        code = next(iter(select(error, "code response.Error.Code body.error.code")), None)
        return of_http_error(getattr(error, "status_code", None), code)
    return outcome


def _name_broken_text(text: Any) -> Outcome:
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    if not isinstance(text, str):
        return Outcome.MALFORMED_JSON
    reading = read_reply(Reply(text), ANY_JSON)
    return Outcome.PARSER_FAILED if reading.understood else reading.outcome


def _lookup(error: BaseException, table: dict[str, Outcome]) -> Outcome | None:
    return next((table[name] for name in _names(type(error)) if name in table), None)


def _names(error_type: type) -> Iterator[str]:
    for base in error_type.__mro__:
        package = base.__module__.partition(".")[0]
        yield f"{'langchain' if package.startswith('langchain') else package}.{base.__name__}"
