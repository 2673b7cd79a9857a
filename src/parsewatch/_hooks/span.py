"""An answer's outcome on the application's span. OpenTelemetry is used only once the application has loaded it."""

import sys
from typing import Any
from weakref import WeakKeyDictionary

from parsewatch._events import Answer

_written: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def current_span() -> Any:
    trace = sys.modules.get("opentelemetry.trace")
    if trace is None or not hasattr(trace, "get_current_span"):  # It may be half imported.
        return None
    span = trace.get_current_span()
    return span if span.get_span_context().is_valid else None


def mark_span(answer: Answer) -> Answer:
    """Returns the answer with the span's ids in place of the span."""
    span, understood = answer.span, answer.outcome.understood
    if span.is_recording():
        attributes: dict[str, Any] = {"parsewatch.step": answer.step, "parsewatch.outcome": answer.outcome.value}
        if understood is not None:
            attributes["parsewatch.understood"] = understood
        if answer.model:
            attributes["gen_ai.response.model"] = answer.model
        if answer.finish_reason:
            attributes["gen_ai.response.finish_reasons"] = (answer.finish_reason,)
        # What a tracer has put there is left alone.
        there, ours = getattr(span, "attributes", None) or {}, _written.setdefault(span, set())
        ours.update(key for key in attributes if key not in there)
        span.set_attributes({key: each for key, each in attributes.items() if key in ours})
        if understood is False:
            # A later answer overwrites our attributes; the event stays.
            span.add_event("parsewatch.unreadable_answer", attributes)
    ids = span.get_span_context()
    return answer._replace(span=None, trace={"trace_id": f"{ids.trace_id:032x}", "span_id": f"{ids.span_id:016x}"})
