"""Destinations for jobs that are not scraped: a Pushgateway, and node_exporter's textfile collector."""

import base64
import json
import re
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from prometheus_client import delete_from_gateway, generate_latest, push_to_gateway
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from parsewatch._export import whole_pushes
from parsewatch._export.destinations import Destination
from parsewatch._export.prometheus import Collector
from parsewatch._files import write_atomically
from parsewatch._forking import cached_property
from parsewatch._metrics.catalogue import BY_FAMILY, Metric
from parsewatch._metrics.sums import Snapshot

_TIMEOUT_SECONDS = 10
_RUN_NAME = re.compile(r".*-pw[0-9a-f]{13}")
# Long enough for a Prometheus that was down overnight.
_KEEP_RUNS_SECONDS = 26 * 3600


class Pushgateway(Destination):
    follows_losses = True

    def __init__(self, url: str, job: str, instance: str | None) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("push takes the Pushgateway's URL, such as http://127.0.0.1:9091")
        credentials, _, address = parts.netloc.rpartition("@")
        self.name = f"the Pushgateway at {address}"
        self._url = parts._replace(netloc=address).geturl().rstrip("/")
        token = base64.b64encode(unquote(credentials).encode()).decode()
        self._headers = {"Authorization": f"Basic {token}"} if credentials else {}
        self._job, self._instance = job, instance

    @cached_property
    def _opener(self) -> urllib.request.OpenerDirector:
        return whole_pushes.opener()

    def send(self, snapshot: Snapshot, sender: str) -> None:
        group = {"instance": self._instance or sender}
        push_to_gateway(self._url, self._job, Collector(lambda: snapshot), group, handler=self._handler)

    def held(self) -> Snapshot:
        try:
            flags = json.loads(self._request(f"{self._url}/api/v1/status"))["data"]["flags"]
        except HTTPError as error:
            if error.code >= 500:
                raise
            return {}  # Other stores take pushes too, and replace nothing.
        text = self._request(self._url + flags["web.telemetry-path"]).decode()
        return _snapshot_of(text, job=self._job, instance=self._instance)

    def tidy(self) -> None:
        """Delete this job's old runs, which the gateway would keep for ever. Named instances are left alone."""
        if self._instance is not None:
            return
        groups = json.loads(self._request(f"{self._url}/api/v1/metrics"))["data"]
        pushed_at = [float(group["push_time_seconds"]["metrics"][0]["value"]) for group in groups]
        # By the gateway's clock, on which our own push was just now.
        cutoff = max(pushed_at) - _KEEP_RUNS_SECONDS
        for group, at in zip(groups, pushed_at, strict=True):
            labels = dict(group["labels"])
            if at < cutoff and labels.pop("job") == self._job and _RUN_NAME.fullmatch(labels.get("instance", "")):
                delete_from_gateway(self._url, self._job, labels, handler=self._handler)

    def _handler(self, url: str, method: str, timeout: Any, headers: Any, data: bytes) -> Callable[[], Any]:
        return lambda: self._request(url, method, dict(headers), data)

    def _request(
        self, url: str, method: str = "GET", headers: dict[str, str] | None = None, data: bytes | None = None
    ) -> bytes:
        request = urllib.request.Request(url, data, {**self._headers, **(headers or {})}, method=method)
        with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read())


class Textfile(Destination):
    follows_losses = True

    def __init__(self, path: Path, instance: str | None) -> None:
        self._path = path.absolute()
        self.name = f"the textfile {self._path}"
        # Of two files with the same series, node_exporter serves only one, and reports no error.
        self._shard = {"shard": instance or path.stem}

    def send(self, snapshot: Snapshot, sender: str) -> None:
        labelled = {
            metric: [each._replace(labels={**self._shard, **each.labels}) for each in samples]
            for metric, samples in snapshot.items()
        }
        write_atomically(self._path, generate_latest(Collector(lambda: labelled)))

    def held(self) -> Snapshot:
        return _snapshot_of(self._path.read_text("utf-8"), **self._shard) if self._path.exists() else {}


def _snapshot_of(text: str, **group: str | None) -> Snapshot:
    """Our series with these labels in an exposition, as they were before they were given them."""
    return {
        metric: [_as_ours(metric, each) for each in family.samples if _is_in(group, each)]
        for family in text_string_to_metric_families(text)
        if (metric := BY_FAMILY.get(family.name))
    }


def _is_in(group: dict[str, str | None], sample: Sample) -> bool:
    """Older prometheus-clients push a space in a group's name as a plus sign."""
    return all(sample.labels.get(name) in (value, value and value.replace(" ", "+")) for name, value in group.items())


def _as_ours(metric: Metric, sample: Sample) -> Sample:
    labels = {name: sample.labels.get(name, "") for name in metric.labels}
    if "le" in sample.labels:  # Go writes 1.0 as 1.
        labels["le"] = str(float(sample.labels["le"])).replace("inf", "+Inf")
    return Sample(sample.name, labels, sample.value)
