"""What providers' stop reasons mean, in one table. Their names do not clash."""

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
    }
)
# The model has not finished its turn; the application is expected to ask again.
PAUSES = frozenset({"pause_turn", "compaction", "continuation", "queued", "in_progress", "steered"})

_REASONS: dict[Outcome | None, str] = {
    None: "stop end_turn stop_sequence completed tool_calls tool_call tool_use function_call eos eos_token",
    Outcome.TRUNCATED: " ".join([*TOKEN_LIMITS, *PAUSES, "incomplete"]),
    Outcome.REFUSED: "refusal",
    Outcome.FILTERED: (
        "content_filter content_filtered guardrail_intervened bio_policy misalignment_policy_violation "
        "image_content_policy_violation safety recitation language blocklist prohibited_content spii model_armor "
        "escalation image_safety image_prohibited_content image_recitation jailbreak error_toxic sensitive"
    ),
    Outcome.MALFORMED_JSON: "malformed_function_call malformed_response malformed_model_output malformed_tool_use",
    Outcome.SCHEMA_MISMATCH: "schema_enforcement_failed",
    Outcome.TIMEOUT: "server_timeout timeout",
    Outcome.PROVIDER_ERROR: (
        "error failed cancelled other unexpected_tool_call too_many_tool_calls missing_thought_signature "
        "pup_limited_disabled no_image image_other load unload abort insufficient_system_resource"
    ),
}
VERDICTS = {reason: outcome for outcome, reasons in _REASONS.items() for reason in reasons.split()}
UNRECOGNISED = "unrecognised"


def normalise(reason: object) -> str | None:
    """A stop reason as a key of VERDICTS. Any other is free text, and is not repeated."""
    if reason is None or reason == "":
        return None
    name = getattr(reason, "value", reason)
    name = name if isinstance(name, str) else str(getattr(reason, "name", ""))
    name = name.strip().lower().rpartition(".")[2]
    return name if name in VERDICTS else UNRECOGNISED
