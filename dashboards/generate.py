"""Writes overview.json and step.json. Run `make dashboards` after a change."""

import json
from pathlib import Path
from typing import Any

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from parsewatch import Outcome

SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
FLEET = 'job=~"$job", instance=~"$instance"'
STEP = f'{FLEET}, step="$step"'
STEP_LINK = "/d/parsewatch-step?var-step=${__data.fields.step:percentencode}&${datasource:queryparam}"
STEP_LINK += "&${job:queryparam}&${instance:queryparam}&${__url_time_range}"

SHADES = ("{}", "dark-{}", "light-{}", "semi-dark-{}", "super-light-{}")
HUES = {True: "green", False: "red", None: "yellow"}
COLOURS = {
    **{str(name): SHADES[place % 5].format(HUES[name.understood]) for place, name in enumerate(Outcome)},
    "understood": "green",
    "unreadable": "red",
    "unknown": "yellow",
    "objective": "text",
    "clean": "green",
    "recovered": "light-green",
    "degraded": "light-red",
    "swallowed": "red",
    "raised": "purple",
    "cancelled": "blue",
    "unobserved": "yellow",
    **dict.fromkeys(("low", "high", "floor", "max_attempts"), "text"),
}


def rate(counter: str, where: str, by: str) -> str:
    return f"sum by ({by}) (rate(parsewatch_{counter}_total{{{where}}}[$__rate_interval]))"


def total(counter: str, where: str, by: str) -> str:
    """An exact count over the time range. Unlike increase(), it sees batch jobs and first values."""
    return f'sum by ({by}) (sum_over_time(series:parsewatch_counts:new{{counter="{counter}", {where}}}[$__range]))'


def understood(count: Any, where: str, by: str) -> str:
    """As the recording rule: unknown answers are left out, and there is no ratio where they are most."""
    good, known, every = (
        count("answers", f'{where}, understood=~"{each}"', by) for each in ("true", "true|false", ".+")
    )
    return f"({good} or 0 * {known}) / ({known} >= {every} / 2 > 0)"


def quantile(share: float, histogram: str) -> str:
    buckets = f"sum by (le) (rate(parsewatch_{histogram}_bucket{{{STEP}}}[$__rate_interval]))"
    return f"histogram_quantile({share}, {buckets}) >= 0"


def prop(name: str, value: object) -> model.DynamicConfigValue:
    return model.DynamicConfigValue(id_val=name, value=value)


def panel(kind: Any, title: str, description: str, unit: str, queries: dict[str, str], span: int = 12) -> Any:
    made = kind.Panel().title(title).description(description).unit(unit).datasource(SOURCE).span(span).height(8)
    for ref, (legend, expr) in zip("ABCDEF", queries.items(), strict=False):
        query = prometheus.Dataquery().datasource(SOURCE).ref_id(ref).expr(expr).legend_format(legend)
        query = query.range() if kind is timeseries else query.instant()
        made.with_target(query.format(PromQueryFormat.TABLE) if kind is table else query)
    return made


def graph(title: str, description: str, unit: str, queries: dict[str, str], *, stack: bool = False) -> Any:
    made = panel(timeseries, title, description, unit, queries).min(0)
    made.legend(common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM))
    if stack:
        made.stacking(common.StackingConfig().mode(options.StackingMode.NORMAL)).fill_opacity(70)
    # Where the names come from a label, any outcome or result can appear.
    for name in COLOURS if stack else [name for name in queries if name in COLOURS]:
        made.override_by_name(name, [prop("color", {"mode": "fixed", "fixedColor": COLOURS[name]})])
    return made.max(1) if unit == "percentunit" and "Spread" not in title else made


def grid(title: str, description: str, unit: str, columns: dict[str, str], span: int = 12) -> Any:
    """A table with a column for each query, sorted by the first, largest first."""
    refs = [f"Value #{ref}" for ref in "ABCDEF"] if len(columns) > 1 else ["Value"]
    organise = {"excludeByName": {"Time": True}, "renameByName": dict(zip(refs, columns, strict=False))}
    made = panel(table, title, description, unit, columns, span)
    made.with_transformation(model.DataTransformerConfig(id_val="merge", options={}))
    made.with_transformation(model.DataTransformerConfig(id_val="organize", options=organise))
    made.sort_by([common.TableSortByFieldState().display_name(next(iter(columns))).desc(True)])
    return made.override_by_name("step", [prop("links", [{"title": "Open this step", "url": STEP_LINK}])])


def red_above_zero(made: Any, column: str) -> Any:
    steps = {"mode": "absolute", "steps": [{"color": "green", "value": None}, {"color": "red", "value": 1e-9}]}
    cell = [prop("thresholds", steps), prop("custom.cellOptions", {"type": "color-background"})]
    return made.override_by_name(column, [*cell, prop("color", {"mode": "thresholds"})])


def variable(name: str, where: str, *, multi: bool = True) -> dashboard.QueryVariable:
    made = dashboard.QueryVariable(name).label(name.capitalize()).datasource(SOURCE)
    made.query(f"label_values(parsewatch_objective{{{where}}}, {name})").sort(model.VariableSort.ALPHABETICAL_ASC)
    made.refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
    everything = model.VariableOption(text="All", value="$__all")
    return made.multi(True).include_all(True).all_value(".+").current(everything) if multi else made


def board(uid: str, title: str, rows: dict[str, list[Any]], *variables: Any) -> dashboard.Dashboard:
    made = dashboard.Dashboard(title).uid(uid).tags(["parsewatch"]).readonly().refresh("1m").time("now-1h", "now")
    made.tooltip(model.DashboardCursorSync.CROSSHAIR)
    link = dashboard.DashboardLink("parsewatch").type(model.DashboardLinkType.DASHBOARDS).tags(["parsewatch"])
    made.link(link.include_vars(True).keep_time(True))
    made.with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
    for each in (variable("job", 'job=~".+"'), variable("instance", 'job=~"$job"'), *variables):
        made.with_variable(each)
    ids = iter(range(1, 100))
    for name, panels in rows.items():
        made.with_row(dashboard.Row(name).id(next(ids)))
        for each in panels:
            made.with_panel(each.id(next(ids)))
    return made


def overview() -> dashboard.Dashboard:
    answers = total("answers", FLEET, "step")
    objective = f"min by (step) (last_over_time(parsewatch_objective{{{FLEET}}}[$__range]))"
    lost = total("unreadable_answers", f'{FLEET}, recovered="false"', "step")
    wasted = f"(({lost} or 0 * {answers}) + ({total('nothing_kept', FLEET, 'step')} or 0 * {answers}))"
    steps = {
        "over budget": f"clamp_max({wasted} / {answers}, 1) - (1 - {objective})",
        "understood": understood(total, FLEET, "step"),
        "objective": objective,
        "answers": answers,
    }
    worst = grid(
        "Steps, worst first",
        "Over the time range. Over budget: the share of answers that were lost, or of which nothing was kept, "
        "less the share that the objective allows. Click a step to open it.",
        "percentunit",
        steps,
    ).override_by_name("answers", [prop("unit", "short")])
    firing = 'ALERTS{alertname=~"Parsewatch.*", alertstate="firing", job=~"$job"}'
    ours = f"last_over_time(parsewatch_start_timestamp_seconds{{{FLEET}}}[8d])"
    alerts = {"firing": f"count by (severity, alertname, job, step) ({firing} and on (job) {ours})"}
    by_verdict = {
        name: rate("answers", f'{FLEET}, understood="{label}"', "understood")
        for name, label in {"understood": "true", "unreadable": "false", "unknown": "unknown"}.items()
    }
    ratios = {"{{step}}": understood(rate, FLEET, "step"), "objective": f"min(parsewatch_objective{{{FLEET}}})"}
    rows = {
        "Now": [
            red_above_zero(worst, "over budget"),
            grid("Firing alerts", "Each has a runbook of the same name.", "none", alerts).no_value("None"),
        ],
        "Over time": [
            graph("Understood ratio", "By step, against the lowest objective.", "percentunit", ratios),
            graph("Answers", "All steps together. Unknown: no answer was seen.", "cps", by_verdict, stack=True),
        ],
    }
    return board("parsewatch-overview", "parsewatch / overview", rows)


def step() -> dashboard.Dashboard:
    calls, decisions = rate("calls", STEP, "step"), rate("decisions", STEP, "step")
    by_version, by_instance = "model, prompt_version", "instance, shard"
    returned = total("calls", f'{STEP}, result!~"raised|cancelled"', by_instance)
    returned = f"({returned} - ({total('uncounted_calls', STEP, by_instance)} or 0 * {returned}) > 0)"
    tries, matches = (
        f"sum by (rule) (max_over_time(parsewatch_rule_{what}_total{{{STEP}}}[$__range]))"
        for what in ("tries", "matches")
    )
    stage_in = total("stage_in", STEP, "stage")
    funnel = {"{{stage}} in": stage_in, "{{stage}} out": f"{total('stage_out', STEP, 'stage')} or 0 * {stage_in}"}
    ratio = {"understood": understood(rate, STEP, "step"), "objective": f"min(parsewatch_objective{{{STEP}}})"}
    attempts = {
        "attempts": f"({rate('requests', STEP, 'step')} or {rate('answers', STEP, 'step')}) / ({calls} > 0)",
        "max_attempts": f"max(parsewatch_max_attempts{{{STEP}}})",
    }
    spoke = rate("decisions", f'{STEP}, decision="spoke"', "step")
    speak = {"speak rate": f"{spoke} / ({decisions} > 0)"}
    speak |= {bound: f'max(parsewatch_expected_speak{{{STEP}, bound="{bound}"}})' for bound in ("low", "high")}
    spread = {"median": quantile(0.5, "distance_spread"), "floor": f"max(parsewatch_min_spread{{{STEP}}})"}
    instances = {
        "calls": total("calls", STEP, by_instance),
        "understood": understood(total, STEP, by_instance),
        "items per call": f"({total('items', STEP, by_instance)} or 0 * {returned}) / {returned} "
        f"and on () last_over_time(parsewatch_items_total{{{STEP}}}[$__range])",
    }
    versions = {"answers": total("answers", STEP, by_version), "understood": understood(total, STEP, by_version)}
    as_share = [prop("unit", "percentunit")]
    rows = {
        "Answers": [
            graph("Understood ratio", "Against the step's objective.", "percentunit", ratio),
            graph(
                "Outcomes",
                "Green is understood, red unreadable, yellow unknown.",
                "cps",
                {"{{outcome}}": f"{rate('answers', STEP, 'outcome')} > 0"},
                stack=True,
            ),
            graph(
                "Understood ratio by model and prompt version",
                "A drop in one line points to a release.",
                "percentunit",
                {"{{model}} {{prompt_version}}": understood(rate, STEP, by_version)},
            ),
            grid("Models and prompt versions", "Over the time range.", "short", versions).override_by_name(
                "understood", as_share
            ),
            grid(
                "Failing fields",
                "Validation errors over the time range, by schema path.",
                "short",
                {"errors": total("field_errors", STEP, "field, error")},
            ),
            panel(
                bargauge,
                "Stage funnel",
                "What went into each stage and came out, over the time range.",
                "short",
                funnel,
            )
            .orientation(options.VizOrientation.HORIZONTAL)
            .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("blue"))
            .min(0),
        ],
        "Calls": [
            graph(
                "Call results",
                "How calls ended.",
                "cps",
                {"{{result}}": f"{rate('calls', STEP, 'result')} > 0"},
                stack=True,
            ),
            graph(
                "Requests per call",
                "HTTP requests where a client is instrumented; otherwise answers.",
                "short",
                attempts,
            ),
            graph(
                "Latency",
                "Of whole calls, retries included.",
                "s",
                {f"p{share * 100:.0f}": quantile(share, "call_duration_seconds") for share in (0.5, 0.95)},
            ),
            grid("Instances", "Side by side, over the time range.", "short", instances).override_by_name(
                "understood", as_share
            ),
        ],
        "Quiet signals": [
            graph("Speak rate", "In its expect_speak band.", "percentunit", speak),
            graph(
                "Spread of retrieval distances",
                "(d10 - d1) / d10. Under the floor, the ranking says little.",
                "percentunit",
                spread,
            ),
            grid(
                "Dead rules",
                "Tried, and never matched since their processes started.",
                "short",
                {"tries": f"{tries} > 0 unless {matches} > 0"},
                24,
            ),
        ],
    }
    return board("parsewatch-step", "parsewatch / step", rows, variable("step", FLEET, multi=False))


def render() -> dict[str, str]:
    boards = {"overview.json": overview(), "step.json": step()}
    plain = {name: json.loads(JSONEncoder().encode(made.build())) for name, made in boards.items()}
    return {name: json.dumps(data, indent=1, sort_keys=True) + "\n" for name, data in plain.items()}


if __name__ == "__main__":
    for name, text in render().items():
        Path(__file__).with_name(name).write_text(text)
