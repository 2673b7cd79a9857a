"""How an alert starts and ends.

A verdict is recorded as the bad share while there is evidence of trouble, as 0 while there is evidence of health, and
not at all in between. The alert follows the last verdict. So noise near a threshold cannot make it flap, it outlives a
restart of Prometheus, and no rule reads its own output.
"""

from dataclasses import dataclass

from parsewatch._monitoring.promql import Rule, Scope, record

VERDICT = "step:parsewatch_verdict:ratio"


@dataclass(frozen=True)
class Verdict:
    name: str
    trouble: str
    """Its value is the bad share."""
    health: str

    def rule(self) -> Rule:
        return record(VERDICT, f"(\n{self.trouble}\n) or 0 * (\n{self.health}\n)", verdict=self.name)


def standing(verdicts: list[Verdict], hold: str) -> str:
    """`hold` is how long a verdict stands with no new evidence: a range, or a subquery's."""
    series = f'{VERDICT}{{verdict=~"{"|".join(each.name for each in verdicts)}"}}'
    return f"max without (verdict) ({series} or last_over_time({series}[{hold}])) > 0"


def times(factor: float, share: str) -> str:
    """So many times the odds of a share, which unlike a multiple of the share stays under 1."""
    return f"{factor:g} / ({factor - 1:g} + 1 / {share})"


def beyond_chance(share: str, trials: str, usual: str, sigmas: float) -> str:
    """`share`, where it lies that many standard deviations above the usual one."""
    return f"{share} > {usual} + {sigmas:g} * sqrt(abs({usual} * (1 - {usual}) / {trials}))"


@dataclass(frozen=True)
class Share:
    """One recorded count among another."""

    scope: Scope
    part: str
    whole: str

    def of(self, window: str) -> str:
        return self.scope.share(self.part, self.whole, window)

    def bad(self, window: str) -> str:
        return self.scope.count(self.part, window)

    def all(self, window: str) -> str:
        return self.scope.count(self.whole, window)

    def recent(self, least: object, *windows: str) -> str:
        return self.scope.recent(self.of("WINDOW"), self.whole, least, windows)
