"""Which destinations the settings and the environment ask for."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from _parsewatch_boot.forks import importing
from parsewatch._export.role import REPLACED, key_of
from parsewatch._interrupts import ignoring
from parsewatch._metrics.sums import Snapshot

INTERVAL_SECONDS = 15.0


class Destination:
    name = ""
    interval: float = INTERVAL_SECONDS
    follows_losses = False
    """Whether a lost answer is sent at once."""

    def sender(self, run_name: str) -> Any:
        """What it will know a run by."""
        return run_name

    def send(self, snapshot: Snapshot, sender: Any) -> None:
        """Raises if the counts did not arrive."""
        raise NotImplementedError

    def held(self) -> Snapshot:
        """What a send would replace."""
        return {}

    def tidy(self) -> None:
        """Housekeeping after the first send that worked. Its failure loses nothing."""


class Wanted(NamedTuple):
    kind: Literal["push", "textfile", "otlp"]
    address: str
    job: str
    instance: str | None
    is_from_environment: bool

    @property
    def is_otlp(self) -> bool:
        return self.kind == "otlp"

    def without_password(self) -> "Wanted":
        return self._replace(address=_without_password(self.address)) if self.kind == "push" else self

    def make(self) -> Destination:
        """Raises if the settings are wrong."""
        with importing:
            if self.is_otlp:
                from parsewatch._export.otlp import Otlp

                return Otlp(self.instance)
            from parsewatch._export.batch import Pushgateway, Textfile

            if self.kind == "push":
                return Pushgateway(self.address, self.job, self.instance)
            return Textfile(Path(self.address), self.instance)


@dataclass(frozen=True)
class Sending:
    """What the program set. The environment fills in the rest."""

    push: str | None = None
    textfile: str | None = None
    job: str | None = None
    instance: str | None = None
    uses_environment: bool = True

    def destinations(self) -> dict[str, Wanted]:
        """By key."""
        if not self.uses_environment:
            return {}
        job = self.job or os.getenv("PARSEWATCH_JOB") or os.getenv("OTEL_SERVICE_NAME") or "parsewatch"
        instance = self.instance or os.getenv("PARSEWATCH_INSTANCE") or None
        is_from_environment = self == Sending()
        found = {}
        if push := self.push or os.getenv("PARSEWATCH_PUSH"):
            key = REPLACED * bool(instance) + key_of(_without_password(push), job, instance)
            found[key] = Wanted("push", push, job, instance, is_from_environment)
        if textfile := self.textfile or os.getenv("PARSEWATCH_TEXTFILE"):
            key = REPLACED + key_of(textfile, instance)
            found[key] = Wanted("textfile", _absolute(textfile), job, instance, is_from_environment)
        if _otlp_is_asked_for():
            names = "EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_METRICS_ENDPOINT", "SERVICE_NAME", "RESOURCE_ATTRIBUTES"
            key = key_of(instance, [os.getenv(f"OTEL_{name}") for name in names])
            found[key] = Wanted("otlp", "", job, instance, self.instance is None)
        return found

    def files(self) -> dict[str, str]:
        return {key: each.address for key, each in self.destinations().items() if each.kind == "textfile"}


def otel_setting(name: str) -> str:
    """OpenTelemetry's choices ignore letter case, and an empty one is unset."""
    return os.getenv(f"OTEL_{name}", "").strip().lower()


def _without_password(url: str) -> str:
    return re.sub(r"^(\w+://)?.*@", r"\1", url)


@cache
def _absolute(path: str) -> str:
    """Once, since a daemon changes its working directory and goes on with the same file."""
    with ignoring(OSError):
        return str(Path(path).absolute())
    return path


def _otlp_is_asked_for() -> bool:
    exporters = [each.strip() for each in otel_setting("METRICS_EXPORTER").split(",") if each]
    has_endpoint = bool(otel_setting("EXPORTER_OTLP_ENDPOINT") or otel_setting("EXPORTER_OTLP_METRICS_ENDPOINT"))
    return ("otlp" in exporters if exporters else has_endpoint) and otel_setting("SDK_DISABLED") != "true"
