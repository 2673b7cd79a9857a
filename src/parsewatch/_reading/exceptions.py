"""What an exception says about the answer. Classes are matched by name, so no SDK is imported."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from parsewatch._events import Outcome
from parsewatch._reading.paths import get
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reading import FieldErrors
from parsewatch._reading.reply import Reply, from_response
from parsewatch._reading.shapes import NO_SHAPE, Shape
from parsewatch._reading.stops import VERDICTS

_CLASSES = {
    Outcome.TRUNCATED: """
        openai.LengthFinishReasonError instructor.IncompleteOutputException pydantic_ai.OutputTokenLimitExceeded
        pydantic_ai.IncompleteToolCall langchain.IncompleteStreamError""",
    Outcome.FILTERED: """
        openai.ContentFilterFinishReasonError pydantic_ai.ContentFilterError litellm.ContentPolicyViolationError""",
    Outcome.REFUSED: "langchain.ModelRefusalError langchain.OpenAIRefusalError",
    Outcome.EMPTY_RESPONSE: "pydantic_ai.ModelEmptyResponseError",
    Outcome.MALFORMED_JSON: "json.JSONDecodeError simplejson.JSONDecodeError",
    Outcome.SCHEMA_MISMATCH: "pydantic.ValidationError pydantic_core.ValidationError litellm.JSONSchemaValidationError",
    Outcome.TIMEOUT: """
        builtins.TimeoutError asyncio.TimeoutError concurrent.TimeoutError httpx.TimeoutException
        httpx2.TimeoutException requests.Timeout openai.APITimeoutError anthropic.APITimeoutError
        anthropic.RequestTimeoutError anthropic.GatewayTimeoutError botocore.ReadTimeoutError
        botocore.ConnectTimeoutError langchain.ModelTimeoutError pydantic_ai.ModelTimeoutError
        pydantic_ai.ModelRequestTimeout""",
    Outcome.PROVIDER_ERROR: """
        openai.APIError anthropic.APIError google.APIError ollama.ResponseError langchain.ModelError
        pydantic_ai.ModelAPIError botocore.ClientError""",
}
# These say less than their cause does, if they have one that is known.
_WRAPPERS = {
    Outcome.SCHEMA_MISMATCH: """
        langchain.OutputParserException instructor.InstructorRetryException instructor.ResponseParsingError
        pydantic_ai.UnexpectedModelBehavior""",
    Outcome.PROVIDER_ERROR: """
        httpx.HTTPError httpx2.HTTPError requests.RequestException aiohttp.ClientError urllib.URLError
        builtins.ConnectionError""",
}
_BY_NAME = {name: outcome for outcome, names in _CLASSES.items() for name in names.split()}
_WRAPPERS_BY_NAME = {name: outcome for outcome, names in _WRAPPERS.items() for name in names.split()}
_BEDROCK_OPERATIONS = ("Converse", "InvokeModel")
_LONGEST_CHAIN = 50

# No answer came, or the provider ended it. The caller's own code cannot cause these.
FROM_PROVIDER = frozenset(
    {Outcome.TRUNCATED, Outcome.FILTERED, Outcome.REFUSED, Outcome.TIMEOUT, Outcome.PROVIDER_ERROR}
)
NO_ANSWER = frozenset({Outcome.TIMEOUT, Outcome.PROVIDER_ERROR})


def causes(error: BaseException) -> list[BaseException]:
    """The exception, its `__cause__` chain and the members of any group in it, outermost first."""
    chain = [error]
    for each in chain:
        members = getattr(each, "exceptions", ()) if type(each).__name__.endswith("Group") else ()
        for cause in (each.__cause__, *members):
            if cause is not None and len(chain) < _LONGEST_CHAIN and not any(cause is seen for seen in chain):
                chain.append(cause)
    return chain


def classify(error: BaseException, *, answer_was_seen: bool = False) -> Outcome | None:
    """The outcome that an exception tells of, if any.

    Once an answer was seen, a JSON, validation or plain HTTP error is the caller's own.
    """
    outcome = vague = None
    for each in causes(error):
        outcome = _from_completion(each) or _from_class(each)
        if outcome:
            break
        vague = vague or _lookup(each, _WRAPPERS_BY_NAME)
    if answer_was_seen:
        return outcome if outcome in FROM_PROVIDER else None
    return outcome or vague


def quoted_text(error: BaseException) -> str | None:
    """The answer, where an exception carries it."""
    texts = (getattr(each, name, None) for each in causes(error) for name in ("doc", "llm_output"))
    return next((text for text in texts if isinstance(text, str)), None)


def field_errors(error: BaseException, shape: Shape) -> FieldErrors:
    """The fields that a pydantic error names, as far as the declared shape vouches for them."""
    counts: Counter[tuple[str, str]] = Counter()
    invalid = next((each for each in causes(error) if hasattr(each, "error_count")), None)
    if shape.validator is not None and isinstance(invalid, Exception):
        shape.validator.count(invalid, counts)
    return counts


def _from_completion(error: BaseException) -> Outcome | None:
    """instructor and LangChain attach the response, whose stop reason says more than the class."""
    response = getattr(error, "last_completion", None) or getattr(error, "raw_message", None)
    reply = from_response(response) if response is not None else None
    if reply is None or (error.__cause__ and _from_class(error.__cause__) in NO_ANSWER):
        return None
    if verdict := VERDICTS.get(reply.stop or ""):
        return verdict
    reading = read_reply(reply, NO_SHAPE)
    return None if reading.understood or _lookup(error, _BY_NAME) else reading.outcome


def _from_class(error: Any) -> Outcome | None:
    if isinstance(error, AssertionError) and str(error).startswith("Unable to generate a response due to"):
        return Outcome.REFUSED  # instructor has no class for it.
    outcome = _lookup(error, _BY_NAME)
    if outcome is Outcome.MALFORMED_JSON:
        return _name_broken_text(getattr(error, "doc", None))
    if outcome is Outcome.SCHEMA_MISMATCH and hasattr(error, "errors"):
        first = error.errors()[0] if error.error_count() == 1 else {}
        return _name_broken_text(first.get("input")) if first.get("type") == "json_invalid" else outcome
    if outcome is Outcome.PROVIDER_ERROR:
        if not getattr(error, "operation_name", "Converse").startswith(_BEDROCK_OPERATIONS):
            return None  # Some other AWS service.
        code = getattr(error, "code", None) or get(get(getattr(error, "response", None), "Error"), "Code")
        if code in ("ModelTimeoutException", 408, 504) or getattr(error, "status_code", None) in (408, 504):
            return Outcome.TIMEOUT
        if code in ("content_filter", "content_policy_violation"):
            return Outcome.FILTERED
    return outcome


def _name_broken_text(text: Any) -> Outcome:
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    if isinstance(text, str) and not (reading := read_reply(Reply(text), NO_SHAPE)).understood:
        return reading.outcome
    # Even if our reader would have managed, the application's did not.
    return Outcome.MALFORMED_JSON


def _lookup(error: BaseException, table: dict[str, Outcome]) -> Outcome | None:
    return next((table[name] for name in _names(type(error)) if name in table), None)


def _names(error_type: type) -> Iterator[str]:
    for base in error_type.__mro__:
        package = base.__module__.partition(".")[0]
        yield f"{'langchain' if package.startswith('langchain') else package}.{base.__name__}"
