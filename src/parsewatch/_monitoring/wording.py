"""What an alert says. Its template looks up the causes, so that a change of cause is no new alert."""

from dataclasses import dataclass

from parsewatch._monitoring.promql import SUM, Rule, Scope
from parsewatch._monitoring.verdicts import Share
from parsewatch._report.advice import ADVICE

PERCENT = "{{ $value | humanizePercentage }}"
STEP = "{{ $labels.step }}"
_NUMBER = '{{ printf "%.0f" .Value }}'


@dataclass(frozen=True)
class Links:
    runbooks: str = "alerts/runbooks"
    grafana: str = "http://127.0.0.1:3000"


@dataclass(frozen=True)
class Alerts:
    step: Scope
    links: Links

    def rule(self, name: str, expr: str, summary: str, description: str, **labels: str) -> Rule:
        is_of_a_step = STEP in description
        variables = self.step.labels if is_of_a_step else self.step.labels[:-1]
        # A label that the alert lacks leaves its variable at "All".
        query = "".join(
            f"{{{{ with $labels.{each} }}}}&var-{each}={{{{ urlquery . }}}}{{{{ end }}}}" for each in variables
        )
        board = "step" if is_of_a_step else "overview"
        return {
            "alert": f"Parsewatch{name}",
            "expr": expr,
            "labels": {"severity": "warning", **labels},
            "annotations": {
                "summary": summary,
                "description": description,
                "runbook_url": f"{self.links.runbooks}/Parsewatch{name}.md",
                "dashboard_url": f"{self.links.grafana}/d/parsewatch-{board}?from=now-3h&to=now{query}",
            },
        }


def counted(share: Share, windows: tuple[str, ...], said: str, then: str) -> str:
    """How many of how many `said`, for the window in which it is worst. `then` can use `$where` and `$window`."""
    labels = share.scope.labels
    matchers, values = ", ".join(f"{each}=%q" for each in labels), " ".join(f"$labels.{each}" for each in labels)

    def count(what: str, window: str) -> str:
        return f'sum by (window) ({SUM}{{%[1]s, {what}, window=~"{window}"}})'

    # The added answers keep a window with hardly any from winning, and of equal windows the shortest wins.
    shares = (
        f"{count(share.part, window)} / ({count(share.whole, window)} + {2 + place / 10})"
        for place, window in enumerate(windows)
    )
    worst = f"{count(share.part, '.+')} and topk(1, {' or '.join(shares)})"
    total = _query(f"sum({SUM}{{%s, {share.whole}, window=%q}})")
    return (
        f'{{{{ $where := printf "{matchers}" {values} }}}}'
        f"{{{{ range printf `{worst}` $where | query }}}}{{{{ $window := .Labels.window }}}}"
        f"{_NUMBER} of {{{{ range {total} }}}}{_NUMBER}{{{{ end }}}} {said} in the last {{{{ $window }}}}.{then}"
        f"{{{{ else }}}}Until recently, {PERCENT} of the {said}.{{{{ end }}}}"
    )


def top(title: str, what: str, by: str, each: str) -> str:
    """The three largest counts, each described by `each`."""
    return (
        f"{{{{ range $place, $_ := {_largest(3, what, by)} }}}}{{{{ if $place }}}};{{{{ else }}}} {title}:{{{{ end }}}}"
        f" {_NUMBER} {each}{{{{ end }}}}."
    )


def first_thing_to_do(what: str) -> str:
    cases = (f'{{{{ if eq .Labels.outcome "{outcome}" }}}}{advice}{{{{ end }}}}' for outcome, advice in ADVICE.items())
    return f"{{{{ range {_largest(1, what, 'outcome')} }}}} First: {''.join(cases)}{{{{ end }}}}"


def _largest(count: int, what: str, by: str) -> str:
    return _query(f"sort_desc(topk({count}, sum by ({by}) ({SUM}{{%s, {what}, window=%q}})))")


def _query(expr: str) -> str:
    return f"printf `{expr}` $where $window | query"
