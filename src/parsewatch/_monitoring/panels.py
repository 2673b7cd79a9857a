"""Grafana's JSON, for the few kinds of panel that the dashboards use."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

Json = dict[str, Any]

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_COLUMNS = 24


@dataclass
class Row:
    title: str
    panels: list[Json]
    is_folded: bool = False


@dataclass
class Column:
    """A label of the queries, or with `expr` a query's value."""

    title: str
    expr: str = ""
    label: str = ""
    unit: str = "short"
    width: int | None = None
    style: Json = field(default_factory=dict)


def thresholds(base: str, *steps: tuple[float, str]) -> Json:
    levels = [{"color": base, "value": None}, *({"color": colour, "value": value} for value, colour in steps)]
    return {"color": {"mode": "thresholds"}, "thresholds": {"mode": "absolute", "steps": levels}}


def filled(style: Json) -> Json:
    return {**style, "custom.cellOptions": {"type": "color-background", "mode": "basic"}}


def words(meanings: dict[str, tuple[str, str]]) -> Json:
    """Shows each value as a word in a colour."""
    options = {value: {"text": text, "color": colour} for value, (text, colour) in meanings.items()}
    return {**thresholds("transparent"), "mappings": [{"type": "value", "options": options}]}


def stat(title: str, description: str, expr: str, unit: str, style: Json, width: int = 4) -> Json:
    panel = _panel("stat", title, description, [_query(expr, instant=True)], {"unit": unit, **style}, width, 3)
    options = {"reduceOptions": {"calcs": ["lastNotNull"]}, "colorMode": "value", "graphMode": "none"}
    return panel | {"options": options | {"textMode": "value", "text": {"valueSize": 26}}}


def graph(
    title: str,
    description: str,
    unit: str,
    queries: Iterable[tuple[str, str]],
    colours: dict[str, str] | None = None,
    width: int = 12,
) -> Json:
    """Points show even where they stand alone, as a batch job's do."""
    custom = {"drawStyle": "line", "lineWidth": 2, "showPoints": "always", "pointSize": 2}
    defaults = {"unit": unit, "min": 0, "custom": custom | ({"axisSoftMax": 0.1} if unit == "percentunit" else {})}
    targets = [_query(expr, instant=False) | {"legendFormat": legend} for legend, expr in queries]
    panel = _panel("timeseries", title, description, targets, defaults, width, 7)
    panel["fieldConfig"]["overrides"] = [
        _override("byName", name, {"color": {"mode": "fixed", "fixedColor": colour}})
        for name, colour in (colours or {}).items()
    ]
    options = {
        "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom"},
        "tooltip": {"mode": "multi"},
    }
    return panel | {"options": options, "interval": "1m"}


def bars(
    title: str, description: str, queries: list[tuple[str, str]], colours: dict[str, str], width: int = 12
) -> Json:
    """Stacked in the order of the queries."""
    panel = graph(title, description, "short", queries, colours, width)
    stacked = {"drawStyle": "bars", "lineWidth": 0, "fillOpacity": 90, "showPoints": "never"}
    panel["fieldConfig"]["defaults"]["custom"] = stacked | {"stacking": {"mode": "normal", "group": "A"}}
    return panel


def table(
    title: str, description: str, columns: list[Column], sort: list[str], empty: str, size: tuple[int, int] = (12, 7)
) -> Json:
    """Sorted by the columns titled in `sort`, largest first. Labels and values that are no column are hidden."""
    values = [column for column in columns if column.expr]
    targets = [_query(column.expr, instant=True) | {"format": "table"} for column in values]
    defaults = {"unit": "short", "noValue": empty, "custom": {"minWidth": 60}}
    panel = _panel("table", title, description, targets, defaults, *size)
    refs = iter([f"Value #{target['refId']}" for target in panel["targets"]] if values[1:] else ["Value"])
    names = {next(refs) if column.expr else column.label or column.title: column for column in columns}
    organize = {
        "includeByName": dict.fromkeys(names, True),
        "indexByName": {name: place for place, name in enumerate(names)},
        "renameByName": {name: column.title for name, column in names.items()},
    }
    # A unit would otherwise turn the prompt version 20261015 into "20.3 Mil".
    overrides = [_override("byType", "string", {"unit": "string"})]
    for column in columns:
        style = {"noValue": "–", **({"unit": column.unit} if column.expr else {}), **column.style}
        overrides.append(
            _override("byName", column.title, style | ({"custom.width": column.width} if column.width else {}))
        )
    panel["fieldConfig"]["overrides"] = overrides
    return panel | {
        "transformations": [{"id": "merge", "options": {}}, {"id": "organize", "options": organize}],
        "options": {"sortBy": [{"displayName": each, "desc": True} for each in sort], "cellHeight": "sm"},
    }


def variable(name: str, selector: str, *, has_all: bool = True) -> Json:
    # ".*" also matches a series that lacks the label, as most lack `cluster`.
    everything = {"multi": True, "includeAll": True, "allValue": ".*", "current": {"text": "All", "value": "$__all"}}
    query = {
        "type": "query",
        "datasource": SOURCE,
        "query": f"label_values({selector}, {name})",
        "refresh": 2,
        "sort": 1,
    }
    return {"name": name, "label": name.capitalize(), **query, **(everything if has_all else {})}


def dashboard(name: str, variables: list[Json], rows: list[Row]) -> Json:
    source = {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"}
    link = {"title": "parsewatch", "type": "dashboards", "tags": ["parsewatch"], "includeVars": True, "keepTime": True}
    return {
        "uid": f"parsewatch-{name}",
        "title": f"parsewatch / {name}",
        "tags": ["parsewatch"],
        "schemaVersion": 41,
        "editable": False,
        "graphTooltip": 1,
        "refresh": "1m",
        "time": {"from": "now-3h", "to": "now"},
        "links": [link],
        "templating": {"list": [source, *variables]},
        "panels": list(_laid_out(rows)),
    }


def _laid_out(rows: list[Row]) -> Iterable[Json]:
    """A row with no title has no heading."""
    ids, top = count(1), 0
    for row in rows:
        heading = {"type": "row", "id": next(ids), "title": row.title, "collapsed": row.is_folded}
        heading["gridPos"] = {"x": 0, "y": top, "w": _COLUMNS, "h": 1}
        top, left, placed = top + bool(row.title), 0, []
        for panel in row.panels:
            placed.append(panel | {"id": next(ids), "gridPos": {"x": left, "y": top, **panel["gridPos"]}})
            left = (left + panel["gridPos"]["w"]) % _COLUMNS
            top += 0 if left else panel["gridPos"]["h"]
        if row.title:
            yield heading | {"panels": placed if row.is_folded else []}
        yield from () if row.is_folded else placed


def _panel(
    kind: str, title: str, description: str, targets: list[Json], defaults: Json, width: int, height: int
) -> Json:
    return {
        "type": kind,
        "title": title,
        "description": description,
        "datasource": SOURCE,
        "gridPos": {"w": width, "h": height},
        "targets": [{"refId": chr(ord("A") + place), **target} for place, target in enumerate(targets)],
        "fieldConfig": {"defaults": defaults, "overrides": []},
    }


def _query(expr: str, *, instant: bool) -> Json:
    return {"datasource": SOURCE, "expr": expr, "instant": instant, "range": not instant}


def _override(matcher: str, option: str, properties: Json) -> Json:
    return {
        "matcher": {"id": matcher, "options": option},
        "properties": [{"id": name, "value": value} for name, value in properties.items()],
    }
