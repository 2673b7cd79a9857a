"""What providers' stop reasons mean, in one table. Their names do not clash."""

import re

from parsewatch._events import Outcome

TOKEN_LIMITS = frozenset(
    {
        "length",
        "max_tokens",
        "max_output_tokens",
        "max_new_tokens",
        "max_length",
        "token_limit",
        "model_length",
        "max_messages",
        "model_context_window_exceeded",
        "reasoning_deadline_exceeded",
        "limit",
        "budget_exceeded",
    }
)
# The provider is still at work, and the application is expected to poll.
PENDING = frozenset({"queued", "in_progress"})
# The model has not finished its turn; the application is expected to ask again.
PAUSES = PENDING | {"pause_turn", "compaction", "continuation", "requires_continuation", "steered", "idle"}
# Ollama was only told to load or unload a model.
NOTHING_ASKED = frozenset({"load", "unload"})
UNRECOGNISED = "unrecognised"

_REASONS: dict[Outcome | None, str] = {
    None: """
        stop end_turn stop_sequence completed complete finish finished end normal success eos eos_token endoftext
        word stop_word stop_token stop_criteria_met tool_calls tool_call tool_use function_call function_calls
        requires_action load unload""",
    Outcome.TRUNCATED: " ".join([*TOKEN_LIMITS, *PAUSES, "incomplete repetition error_limit"]),
    Outcome.REFUSED: "refusal",
    Outcome.FILTERED: """
        content_filter content_filtered content_policy_violation guardrail_intervened bio_policy
        misalignment_policy_violation image_content_policy_violation safety recitation language blocklist
        prohibited_content spii model_armor escalation image_safety image_prohibited_content image_recitation
        jailbreak error_toxic sensitive""",
    Outcome.MALFORMED_JSON: """
        malformed_function_call malformed_response malformed_model_output malformed_tool_use json_validate_failed
        tool_use_failed""",
    Outcome.SCHEMA_MISMATCH: "schema_enforcement_failed",
    Outcome.TIMEOUT: "server_timeout timeout model_timeout_exception",
    Outcome.PROVIDER_ERROR: f"""
        error failed cancelled other unexpected_tool_call too_many_tool_calls missing_thought_signature
        pup_limited_disabled no_image image_other abort aborted network_error insufficient_system_resource
        {UNRECOGNISED}""",
}
VERDICTS = {reason: outcome for outcome, reasons in _REASONS.items() for reason in reasons.split()}
# Some servers write these where others leave the field out.
_UNSET = frozenset({"", "null", "none", "finish_reason_unspecified"})
# Gemini's. A higher number is the id of a stop token.
_BY_NUMBER = {1: "stop", 2: "max_tokens", 3: "safety", 4: "recitation", **dict.fromkeys(range(5, 20), "other")}
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[ -]")
# LangChain joins the reasons of a stream's chunks, as in "stopstop".
_REPEATED = re.compile(r"(.+?)\1*")


def normalise(reason: object) -> str | None:
    """A stop reason as a key of VERDICTS. One that we do not know is free text, and is not repeated."""
    if type(reason) is str and reason in VERDICTS:
        return reason
    name = getattr(reason, "value", reason)
    name = name if isinstance(name, str) else getattr(reason, "name", None)
    if not isinstance(name, str):
        return _BY_NUMBER.get(reason) if type(reason) is int else None
    name = _WORD_BREAK.sub("_", name.strip().rpartition(".")[2][:100]).lower()
    name = once[1] if (once := _REPEATED.fullmatch(name)) else name
    return None if name in _UNSET else name if name in VERDICTS else UNRECOGNISED


def worst(reasons: list[object]) -> str | None:
    """Of several for one answer: the first failure that we know by name, then one that we do not know."""
    names = list(filter(None, map(normalise, reasons)))
    return min(names, key=lambda name: (VERDICTS[name] is None, name == UNRECOGNISED), default=None)


def of_error(code: object) -> str:
    """The stop reason that an error's code or HTTP status stands for."""
    name = "timeout" if code in (408, 504) else normalise(code) if isinstance(code, str) else None
    is_telling = VERDICTS.get(name or "") in (Outcome.FILTERED, Outcome.MALFORMED_JSON, Outcome.TIMEOUT)
    return name if name and is_telling else "error"
