"""The queries and panels that both dashboards share, for the steps that their variables select."""

from dataclasses import dataclass

from parsewatch._metrics.catalogue import Metric
from parsewatch._monitoring.gain import Runs, over_periods
from parsewatch._monitoring.panels import Column, Json, filled, stat, table, thresholds, words
from parsewatch._monitoring.promql import ALLOWED, ANSWERS, LOST, NOTHING_KEPT, SUM, UNREADABLE, Scope
from parsewatch._monitoring.recording import WINDOWS

BAD = 'counter=~"unreadable_answers|nothing_kept", recovered!="true"'
NOW = "Now is the last 5 minutes, 30 minutes, 3 hours or 26 hours: the first that holds 20 answers."
AGAINST_OBJECTIVE = thresholds("transparent", (0, "green"), (1.001, "orange"), (2, "red"))


@dataclass(frozen=True)
class View:
    step: Scope
    where: str

    def gain(self, what: str, by: object = "") -> str:
        """The most in each of a graph's intervals, so that a batch job shows however long the time range is."""
        return f'sum by ({by}) (max_over_time({SUM}{{{what}, window="5m", {self.where}}}[$__interval]))'

    def total(self, what: str, window: str, by: str = "") -> str:
        return f'sum by ({by}) ({SUM}{{{what}, window="{window}", {self.where}}})'

    def by_instance(self, counter: Metric, *what: str) -> str:
        """In this period and the one before."""
        gain = Runs(self.step).gain([counter], ", ".join([*what, self.where]))
        return f"sum_over_time({over_periods(f'sum by (instance, shard) {gain}', 2)})"

    def gained_share(self, part: str, whole: str, by: object = "") -> str:
        total = self.gain(whole, by)
        return f"({self.gain(part, by)} or 0 * {total}) / ({total} > 0)"

    def bad_over_time(self, by: object = "") -> str:
        checked = self.gain(f'{ANSWERS}, understood!="unknown"', by)
        return f"clamp_max({self.gained_share(BAD, ANSWERS, by)}, 1) and ({checked} > 0 or {self.gain(BAD, by)} > 0)"

    def now(self, what: str, *more: str) -> str:
        """Every count of a step comes from one window, so that they can be compared."""

        def answers(window: str) -> str:
            return f'sum by ({self.step}, window) ({SUM}{{{ANSWERS}, window="{window}", {self.where}}})'

        *shorter, longest = WINDOWS
        chosen = f" or on ({self.step}) ".join([*(f"{answers(window)} >= 20" for window in shorter), answers(longest)])
        counts = f"{SUM}{{{what}, {self.where}}} and on ({self.step}, window) ({chosen})"
        return f"sum by ({self.step.plus(*more)}) ({counts})"

    @property
    def bad_share(self) -> str:
        """No share for a step in which nothing is checked, since 0% would say that all is well."""
        checked = self.now(f'{ANSWERS}, understood!="unknown"')
        return f"clamp_max(({self.now(BAD)} or 0 * {checked}) / {self.now(ANSWERS)}, 1)"

    @property
    def allowed(self) -> str:
        return f"max by ({self.step}) ({ALLOWED}{{{self.where}}})"

    @property
    def burn(self) -> str:
        # An objective of 1 allows nothing, and would give a number in the millions.
        return f"clamp_max({self.bad_share} / {self.allowed}, 1000)"

    def firing(self, more: str = "") -> str:
        return f'ALERTS{{alertname=~"Parsewatch.*", alertstate="firing", {self.where}{more}}}'

    def since(self, more: str = "") -> str:
        return f'1000 * ALERTS_FOR_STATE{{alertname=~"Parsewatch.*"}} and ignoring (alertstate) {self.firing(more)}'

    @property
    def top_cause(self) -> str:
        """One series for each step, with the label `cause`."""
        unreadable = self.now(UNREADABLE, "outcome", "model", "prompt_version")
        versions = f'label_join({unreadable}, "cause", " · ", "outcome", "model", "prompt_version")'
        emptied = f'label_replace({self.now(NOTHING_KEPT, "stage")}, "cause", "nothing kept at $1", "stage", "(.*)")'
        return f"sum by ({self.step}, cause) (topk by ({self.step}) (1, {versions} or {emptied}))"

    def alert_counts(self) -> list[Json]:
        return [
            stat(
                title,
                f"Alerts with the severity {severity} that fire now.",
                f"count({firing}) or vector(0)",
                "short",
                style,
            )
            for title, severity, colour in (("Pages", "critical", "red"), ("Tickets", "warning", "orange"))
            for firing, style in [(self.firing(f', severity="{severity}"'), thresholds("text", (1, colour)))]
        ]

    def totals(self) -> list[Json]:
        def total(title: str, description: str, what: str) -> Json:
            counts = f"{self.total(what, '3h')} or vector(0)"
            return stat(f"{title}, 3 h", description, counts, "locale", thresholds("text"))

        return [
            total("Answers", "Model replies.", ANSWERS),
            total("Lost", "Unreadable answers that no retry made up for.", LOST),
            total("Nothing kept", "Readable answers of which validation or the parser kept no entry.", NOTHING_KEPT),
        ]

    def alerts(self, step_style: Json, size: tuple[int, int]) -> Json:
        by = self.step.plus("alertname", "reason", "stage", "model", "prompt_version", "instance")
        rank = f"""2 * group by ({by}) ({self.firing(', severity="critical"')}) or group by ({by}) ({self.firing()})"""
        severities = words({"2": ("page", "red"), "1": ("ticket", "orange")})
        columns = [
            Column("severity", rank, width=90, style=filled(severities)),
            Column("alert", label="alertname", width=250),
            *(Column(label) for label in self.step.labels[:-1]),
            Column("step", style=step_style),
            *(Column(label) for label in ("reason", "stage")),
            Column("model", width=190),
            Column("prompt", label="prompt_version"),
            Column("instance"),
            Column("since", f"min by ({by}) ({self.since()})", unit="dateTimeFromNow", width=130),
        ]
        return table(
            "Firing alerts", "Pages first. Each has a runbook of its name.", columns, ["severity"], "None", size
        )
