"""Every metric, defined once for Prometheus and OpenTelemetry."""

from typing import Literal

Kind = Literal["counter", "gauge", "histogram"]
Combine = Literal["min", "max", "mostrecent"]

PREFIX = "parsewatch_"
METRICS: list["Metric"] = []


class Metric:
    def __init__(
        self,
        name: str,
        help: str,
        *labels: str,
        buckets: tuple[float, ...] = (),
        combine: Combine = "mostrecent",
        per_step: bool = True,
    ) -> None:
        """`combine` says which process's value stands for all, in a gauge."""
        self.name = PREFIX + name
        self.help = help
        self.labels = ("step", *labels) if per_step else labels
        self.buckets = buckets
        self.combine = combine
        self.kind: Kind = "histogram" if buckets else "counter" if name.endswith("_total") else "gauge"
        self.family = self.name.removesuffix("_total")
        # Translators add the suffixes back. Only "s" and {braced} units translate the same everywhere.
        self.otel_name = "parsewatch." + name.removesuffix("_total").removesuffix("_seconds")
        self.otel_unit = "s" if name.endswith("_seconds") else ""
        METRICS.append(self)

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.family,)


def _named(family: str) -> Metric:
    return BY_FAMILY[family]


ANSWERS = Metric("answers_total", "Model replies, by outcome.", "outcome", "understood", "model", "prompt_version")
UNREADABLE = Metric("unreadable_answers_total", "Unreadable answers, by whether a retry made up for them.", "recovered")
LAST_UNREADABLE = Metric(
    "last_unreadable_timestamp_seconds", "When the last unrecovered answer was counted.", combine="max"
)
FIELD_ERRORS = Metric("field_errors_total", "Validation errors, by schema path and error type.", "field", "error")
NOTHING_KEPT = Metric("nothing_kept_total", "Answers that held entries of which a stage kept none.", "stage")

CALLS = Metric("calls_total", "Watched calls, by result.", "result")
DURATION = Metric(
    "call_duration_seconds",
    "How long watched calls took.",
    buckets=(0.01, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 45.0, 120.0, 600.0),
)
ITEMS = Metric("items_total", "Items that watched calls returned.")
UNCOUNTED = Metric("uncounted_calls_total", "Calls that returned with no item count, in a step that has them.")
EMPTY_PARSES = Metric("empty_parses_total", "Calls that were given another step's answer and returned nothing of it.")
REQUESTS = Metric("requests_total", "HTTP requests seen by instrument().")
AMPLIFIED = Metric("amplified_calls_total", "Calls that took too many attempts.")
RAISED_ON_SUCCESS = Metric("raised_after_understood_total", "Calls that raised after an understood answer.")
LAST_CALL = Metric("last_call_timestamp_seconds", "When a step with max_silence last ended a call.", combine="max")

STAGE_IN = Metric("stage_in_total", "What went into a stage.", "stage")
STAGE_OUT = Metric("stage_out_total", "What came out of a stage.", "stage")
DECISIONS = Metric("decisions_total", "An agent's decisions to speak or stay silent.", "decision")
RULE_TRIES = Metric("rule_tries_total", "Times a rule was tried.", "rule")
RULE_MATCHES = Metric("rule_matches_total", "Times a rule matched.", "rule")
QUERIES = Metric("distance_queries_total", "Retrieval queries, by how their spread compares with the floor.", "spread")
SPREAD = Metric(
    "distance_spread",
    "(d10 - d1) / d10 of each query, in L2 distance.",
    buckets=(0.01, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.3, 0.5, 1.0),
)
NEAREST = Metric(
    "distance_nearest",
    "L2 distance to each query's nearest neighbour.",
    buckets=(0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0, 1.15, 1.3, 1.45, 2.0),
)
CLEANED = Metric("display_cleaned_total", "Values that display() had to turn into prose.")

OBJECTIVE = Metric("objective", "The share of answers that should be understood.")
EXPECTED_SPEAK = Metric("expected_speak", "The band in which the speak rate should stay.", "bound")
EXPECTED_KEPT = Metric("expected_kept", "The band in which a stage's kept ratio should stay.", "stage", "bound")
EXPECTED_ITEMS = Metric("expected_items", "The fewest items that a call should return on average.")
MAX_ATTEMPTS = Metric("max_attempts", "The most attempts that one call should take.")
MAX_SILENCE = Metric("max_silence_seconds", "The longest that a step should go without a call.")
MIN_SPREAD = Metric("min_spread", "The spread under which a query counts as flat.")

INTERNAL_ERRORS = Metric("internal_errors_total", "Faults and bad input that parsewatch swallowed.", per_step=False)
LAST_INCOMPLETE = Metric(
    "last_incomplete_timestamp_seconds",
    "When parsewatch last dropped something.",
    "reason",
    combine="max",
    per_step=False,
)
START = Metric("start_timestamp_seconds", "When these counters started from zero.", combine="min", per_step=False)

BY_FAMILY = {metric.family: metric for metric in METRICS}
