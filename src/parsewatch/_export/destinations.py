"""Which destinations the settings and the environment ask for."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from parsewatch import _log
from parsewatch._export.publisher import Destination


@dataclass(frozen=True)
class Sending:
    """What the program set. The environment fills in the rest."""

    push: str | None = None
    textfile: str | None = None
    job: str | None = None
    instance: str | None = None
    uses_environment: bool = True

    def destinations(self, otlp_is_needed: Callable[[], bool]) -> list[Destination]:
        if not self.uses_environment:
            return []
        push = self.push or os.getenv("PARSEWATCH_PUSH")
        textfile = self.textfile or os.getenv("PARSEWATCH_TEXTFILE")
        job = self.job or os.getenv("PARSEWATCH_JOB") or os.getenv("OTEL_SERVICE_NAME") or "parsewatch"
        instance = self.instance or os.getenv("PARSEWATCH_INSTANCE") or None
        found: list[Destination] = []
        if push or textfile:
            from parsewatch._export.batch import Pushgateway, Textfile

            found += [Pushgateway(push, job, instance)] if push else []
            found += [Textfile(Path(textfile), instance)] if textfile else []
        if _otlp_is_asked_for() and otlp_is_needed():
            try:
                from parsewatch._export.otlp import Otlp

                found.append(Otlp(instance, otlp_is_needed))
            except ImportError:
                fix = "install parsewatch[otlp] (for grpc, opentelemetry-exporter-otlp-proto-grpc too)"
                _log.warn("parsewatch.otlp_unavailable", detail=f"an OTLP endpoint is set; to send to it, {fix}")
        return found


def _otlp_is_asked_for() -> bool:
    has_endpoint = os.getenv("OTEL_EXPORTER_OTLP_ENDPOINT") or os.getenv("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")
    is_disabled = os.getenv("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    return bool(has_endpoint) and not is_disabled and "otlp" in (os.getenv("OTEL_METRICS_EXPORTER") or "otlp").lower()
