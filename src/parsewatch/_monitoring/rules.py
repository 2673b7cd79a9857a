"""The rule files, as plain YAML."""

import re
from typing import Any

import yaml

from parsewatch._monitoring import losses, recording, signals
from parsewatch._monitoring.promql import Rule, Scope
from parsewatch._monitoring.wording import Alerts, Links

_HEAD = "# Written by `parsewatch export`. It needs no editing: each step's expectations are declared in its code.\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def groups(labels: tuple[str, ...], links: Links) -> dict[str, dict[str, Any]]:
    """By file. A verdict is in its alert's group, so that the alert sees it in the same evaluation."""
    step = Scope((*labels, "step"))
    alerts = Alerts(step, links)
    contents = {"recording": recording.rules(step), "alerts": [*losses.rules(alerts), *signals.rules(alerts)]}
    return {
        name: {"name": f"parsewatch.{name}", "interval": "30s", "rules": list(map(_tidy, rules))}
        for name, rules in contents.items()
    }


def as_yaml(document: dict[str, Any]) -> str:
    return _HEAD + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=120, allow_unicode=True)


def _tidy(rule: Rule) -> Rule:
    """Indents each line of the expression by its open brackets."""
    lines, depth = [], 0
    for line in filter(None, map(str.strip, rule["expr"].splitlines())):
        lines.append("  " * (depth - line.startswith(")")) + line)
        code = re.sub(r"#.*", "", line)
        depth += code.count("(") - code.count(")")
    return {**rule, "expr": "\n".join(lines)}
