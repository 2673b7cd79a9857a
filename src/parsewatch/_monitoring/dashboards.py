"""The overview, and one step in detail."""

from parsewatch._metrics import catalogue
from parsewatch._monitoring.panels import (
    Column,
    Json,
    Row,
    bars,
    dashboard,
    filled,
    graph,
    stat,
    table,
    thresholds,
    variable,
)
from parsewatch._monitoring.promql import ALLOWED, ANSWERS, CALLS, LOST, NOTHING_KEPT, UNREADABLE, Scope
from parsewatch._monitoring.recording import ITEMS_PER_CALL
from parsewatch._monitoring.views import AGAINST_OBJECTIVE, NOW, View
from parsewatch._report.advice import ADVICE

_EACH_BAR = "Each bar counts the five minutes before it."
_BAD = "Bad answers are those that were lost, or of which nothing was kept."
_TIMES = "suffix:×"
# Green is for what was understood and grey for what was not checked, so no failure has either.
_FAILURES = """#f2495c #ff9830 #b877d9 #fade2a #5794f2 #ff85c0 #8ad8e8 #c4162a #a86b32 #7b3fc4 #ffcb7d #1f60c4 #deb6f2
#b0a000 #ffa6b0"""
_OUTCOME_COLOURS = {
    **dict(zip((outcome.value for outcome in ADVICE), _FAILURES.split(), strict=True)),
    "ok": "#37872d",
    "empty_result": "#73bf69",
    "repaired": "#c8f2c2",
    "all_candidates_invalid": "#e0752d",
    "unverified": "#8e8e8e",
    "unexplained_empty": "#c7c7c7",
}
_RESULT_COLOURS = {
    "swallowed": "red",
    "degraded": "orange",
    "raised": "purple",
    "cancelled": "blue",
    "recovered": "super-light-green",
    "clean": "dark-green",
    "unobserved": "#8e8e8e",
}


def dashboards(labels: tuple[str, ...]) -> dict[str, Json]:
    step = Scope((*labels, "step"))
    where = ", ".join(f'{label}=~"${label}"' for label in labels)
    variables = [variable(label, ALLOWED) for label in labels]
    one_step = variable("step", f"{ALLOWED}{{{where}}}", has_all=False)
    return {
        "overview": dashboard("overview", variables, _overview(View(step, where))),
        "step": dashboard("step", [*variables, one_step], _step(View(step, f'{where}, step="$step"'))),
    }


def _overview(view: View) -> list[Row]:
    step = view.step
    variables = "&".join(f'var-{label}=${{__data.fields["{label}"]:percentencode}}' for label in step.labels)
    url = f"/d/parsewatch-step?{variables}&${{datasource:queryparam}}&${{__url_time_range}}"
    link = {"links": [{"title": "Open this step", "url": url}]}
    paging = view.since(', severity="critical"')
    columns = [
        Column("× allowed", view.burn, unit=_TIMES, width=115, style=filled(AGAINST_OBJECTIVE) | {"decimals": 1}),
        *(Column(label, width=110) for label in step.labels[:-1]),
        Column("step", style=link),
        Column("bad now", view.bad_share, unit="percentunit", width=90, style={"decimals": 1, "noValue": "unchecked"}),
        Column("allowed", view.allowed, unit="percentunit", width=80),
        Column("answers", view.now(ANSWERS), width=85),
        Column("top cause", label="cause", width=420),
        Column("of it", view.top_cause, width=65),
        Column("paging since", f"min by ({step}) ({paging})", unit="dateTimeFromNow", width=130),
    ]
    worst = table(
        "Steps, worst first",
        f"{_BAD} {NOW} Click a step to open it.",
        columns,
        ["× allowed"],
        "No step has reported",
        (24, 8),
    )
    shares = {" ".join(f"{{{{{label}}}}}" for label in step.labels): view.bad_over_time(step)}
    headline = [*view.alert_counts(), _bad_now(view, "Worst step now"), *view.totals()]
    over_time = [
        graph("Bad answers, by step", f"{_BAD} Each point covers five minutes.", "percentunit", shares.items()),
        _answers(view),
    ]
    return [Row("", [*headline, worst, *over_time, view.alerts(link, (24, 8))])]


def _bad_now(view: View, title: str) -> Json:
    style = thresholds("green", (1.001, "orange"), (2, "red")) | {"decimals": 1, "noValue": "unchecked"}
    return stat(
        title,
        f"Bad answers, as a multiple of what the objective allows. {_BAD} {NOW}",
        f"max({view.burn})",
        "suffix:× allowed",
        style,
    )


def _answers(view: View) -> Json:
    lost, emptied, unreadable = (f"({view.gain(what)} or vector(0))" for what in (LOST, NOTHING_KEPT, UNREADABLE))
    understood, unchecked = (view.gain(f'{ANSWERS}, understood="{each}"') for each in ("true", "unknown"))
    queries = {
        "lost": f"{lost} > 0",
        "nothing kept": f"{emptied} > 0",
        "retried": f"{unreadable} - {lost} > 0",
        "understood": f"{understood} - {emptied} > 0",
        "unchecked": f"{unchecked} > 0",
    }
    colours = dict(zip(queries, ("red", "orange", "yellow", "dark-green", "#8e8e8e"), strict=True))
    return bars(
        "Answers, per 5 minutes",
        f"{_EACH_BAR} Retried: unreadable, and recovered or not yet lost.",
        list(queries.items()),
        colours,
    )


def _step(view: View) -> list[Row]:
    since = "min(" + view.since(', severity="critical"') + ")"
    paging = stat(
        "Paging since",
        "When the page began.",
        since,
        "dateTimeFromNow",
        thresholds("text", (1, "red")) | {"noValue": "no page"},
    )
    bad = stat(
        "Bad answers now",
        f"{_BAD} {NOW}",
        f"max({view.bad_share})",
        "percentunit",
        thresholds("text") | {"decimals": 1, "noValue": "unchecked"},
    )
    first_screen = [
        paging,
        bad,
        _bad_now(view, "Against the objective"),
        *view.totals(),
        *_causes(view),
        view.alerts({}, (24, 6)),
    ]
    return [
        Row("", first_screen),
        Row("Details", _details(view)),
        Row("Quiet signals", _quiet_signals(view), is_folded=True),
    ]


def _causes(view: View) -> list[Json]:
    share = {"bad": view.bad_over_time(), "allowed": f"min({view.allowed})"}
    outcomes = [
        ("{{outcome}}", view.gain(f'{ANSWERS}, understood="{understood}"', "outcome") + " > 0")
        for understood in ("false", "true", "unknown")
    ]
    version = ("model", "prompt_version")
    labels = [Column("model"), Column("prompt", label="prompt_version", width=110)]
    emptied = f'label_replace({view.now(NOTHING_KEPT, "stage")}, "outcome", "nothing kept at $1", "stage", "(.*)")'
    causes = f"sum by (outcome, model, prompt_version) ({view.now(UNREADABLE, 'outcome', *version)} or {emptied})"
    answers, unreadable = (
        f"sum by (model, prompt_version) ({view.now(what, *version)})" for what in (ANSWERS, UNREADABLE)
    )
    versions = [
        *labels,
        Column("answers", answers, width=90),
        Column(
            "unreadable",
            f"({unreadable} or 0 * {answers}) / {answers}",
            unit="percentunit",
            width=120,
            style={"decimals": 1},
        ),
    ]
    return [
        graph(
            "Bad answers",
            f"{_BAD} Each point covers five minutes.",
            "percentunit",
            share.items(),
            {"bad": "red", "allowed": "text"},
        ),
        bars("Outcomes, per 5 minutes", f"{_EACH_BAR} Failures are at the bottom.", outcomes, _OUTCOME_COLOURS),
        table(
            "Causes now",
            NOW,
            [Column("outcome", width=200), *labels, Column("answers", causes, width=100)],
            ["answers"],
            "None",
            (12, 7),
        ),
        table("Models and prompt versions now", NOW, versions, ["unreadable"], "No answers", (12, 7)),
    ]


def _details(view: View) -> list[Json]:
    def total(counter: str, by: str) -> str:
        return view.total(f'counter="{counter}"', "26h", by)

    stage_in = total("stage_in", "stage")
    stage_out = f"({total('stage_out', 'stage')} or 0 * {stage_in})"
    kept = Column("kept", f"{stage_out} / {stage_in}", unit="percentunit", style={"decimals": 1})
    stages = [Column("stage"), Column("in", stage_in), Column("out", stage_out), kept]
    fields = [Column("field"), Column("error"), Column("times", total("field_errors", "field, error"), width=100)]
    instances = [
        *(Column(label) for label in ("instance", "shard")),
        Column("answers", view.by_instance(catalogue.ANSWERS), width=90),
        Column(
            "lost",
            view.by_instance(catalogue.UNREADABLE, 'recovered="false"'),
            width=80,
        ),
        Column(
            "items a call",
            f"max by (instance, shard) ({ITEMS_PER_CALL}{{{view.where}}})",
            width=110,
            style={"decimals": 1},
        ),
    ]
    requests = view.gain('counter="requests"')
    attempts = {
        "attempts": f"({requests} > 0 or {view.gain(ANSWERS)}) / ({view.gain(CALLS)} > 0)",
        "max_attempts": f"max(parsewatch_max_attempts{{{view.where}}})",
    }
    latency = {f"p{share * 100:.0f}": _quantile(view, share, catalogue.DURATION) for share in (0.5, 0.95)}
    return [
        table("Failing fields, 26 h", "Validation errors, by their path in the schema.", fields, ["times"], "None"),
        table(
            "Stages, 26 h",
            "What went into each stage and came out. The widest comes first.",
            stages,
            ["in", "out"],
            "None",
        ),
        bars(
            "Call results, per 5 minutes",
            _EACH_BAR,
            [("{{result}}", f"{view.gain(CALLS, 'result')} > 0")],
            _RESULT_COLOURS,
        ),
        table(
            "Instances",
            "Answers of the last five to ten minutes, and items of the last hour.",
            instances,
            ["lost"],
            "None is active",
        ),
        graph(
            "Requests a call",
            "HTTP requests where they are seen, and otherwise answers.",
            "short",
            attempts.items(),
            {"max_attempts": "text"},
        ),
        graph("Latency", "Of whole calls, retries included, in processes that keep running.", "s", latency.items()),
    ]


def _quiet_signals(view: View) -> list[Json]:
    speak = {"speak rate": view.gained_share('decision="spoke"', 'counter="decisions"')}
    speak |= {bound: f'max(parsewatch_expected_speak{{bound="{bound}", {view.where}}})' for bound in ("low", "high")}
    spread = {"median": _quantile(view, 0.5, catalogue.SPREAD), "floor": f"max(parsewatch_min_spread{{{view.where}}})"}
    dead = f"sum by (rule) (rule:parsewatch_rule_tries:sum{{{view.where}}} and rule:parsewatch_rule_match:ratio == 0)"
    return [
        graph(
            "Speak rate", "In its expect_speak band.", "percentunit", speak.items(), {"low": "text", "high": "text"}, 8
        ),
        graph(
            "Spread of distances",
            "(d10 - d1) / d10. Under the floor, the ranking says little.",
            "percentunit",
            spread.items(),
            {"floor": "text"},
            8,
        ),
        table(
            "Dead rules",
            "Tried, and never matched.",
            [Column("rule"), Column("tries", dead, width=100)],
            ["tries"],
            "None",
            (8, 7),
        ),
    ]


def _quantile(view: View, share: float, histogram: catalogue.Metric) -> str:
    buckets = f"sum by (le) (rate({histogram.name}_bucket{{{view.where}}}[$__rate_interval]))"
    return f"histogram_quantile({share}, {buckets}) >= 0"
