"""Every file that is generated, by its path in the repository and in what `parsewatch export` writes."""

import json
from pathlib import Path

from parsewatch._monitoring.dashboards import dashboards
from parsewatch._monitoring.promql import DEFAULT_LABELS
from parsewatch._monitoring.rules import as_yaml, groups
from parsewatch._monitoring.wording import Links


def generated(labels: tuple[str, ...], links: Links) -> dict[str, str]:
    rules = {f"alerts/rules/{name}.yml": as_yaml({"groups": [group]}) for name, group in groups(labels, links).items()}
    return rules | _dashboards(labels, "dashboards/")


def for_kubernetes(labels: tuple[str, ...], links: Links) -> dict[str, str]:
    rules = {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": "parsewatch"},
        "spec": {"groups": list(groups(labels, links).values())},
    }
    boards = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "parsewatch-dashboards", "labels": {"grafana_dashboard": "1"}},
        "data": _dashboards(labels, "parsewatch-"),
    }
    return {"kubernetes/prometheusrule.yml": as_yaml(rules), "kubernetes/dashboards.yml": as_yaml(boards)}


def _dashboards(labels: tuple[str, ...], prefix: str) -> dict[str, str]:
    return {f"{prefix}{name}.json": json.dumps(board, indent=1) + "\n" for name, board in dashboards(labels).items()}


if __name__ == "__main__":
    for name, text in generated(DEFAULT_LABELS, Links()).items():
        Path(name).write_text(text, "utf-8")
