"""`parsewatch export`: write out the alert rules, runbooks and dashboards."""

import json
import re
from pathlib import Path
from textwrap import indent

import click

from parsewatch._cli import screen
from parsewatch._cli.failure import Failure, failing_plainly

_PACKAGE = Path(__file__).parents[1]
_SHIPPED = ("alerts/*.yml", "alerts/rules/*.yml", "alerts/runbooks/*.md", "dashboards/*.json")


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--kubernetes", is_flag=True, help="Also write a PrometheusRule and a Grafana ConfigMap.")
@click.option("--runbook-url", metavar="URL", help="Where you will publish the runbooks; alerts link there.")
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
@screen.json_option
def export(directory: Path, kubernetes: bool, runbook_url: str | None, force: bool, as_json: bool) -> None:
    """Write the alert rules, runbooks and dashboards to DIR.

    \b
    Example:
      parsewatch export monitoring --kubernetes
    """
    files = _shipped()
    if runbook_url is not None:
        if "{{" in runbook_url:
            raise Failure("--runbook-url takes a plain URL; Prometheus would run {{ as a template")
        files["alerts/rules/alerts.yml"] = re.sub(
            r"(?<=runbook_url: )alerts/runbooks(/\S+)",
            lambda link: json.dumps(runbook_url.rstrip("/") + link[1]),
            files["alerts/rules/alerts.yml"],
        )
    if kubernetes:
        files |= {
            "kubernetes/prometheusrule.yml": _prometheus_rule(files),
            "kubernetes/dashboards.yml": _config_map(files),
        }

    contents = {directory / name: text.encode() for name, text in files.items()}
    with failing_plainly():
        changed = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
        if changed and not force:
            more = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
            raise Failure(f"{changed[0]}{more} would be overwritten, so nothing was written; pass --force to allow it")
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    if as_json:
        screen.print_json({"files": list(map(str, contents))})
    else:
        for path in contents:
            screen.say(path)
        screen.say(f"Next, add {directory}/alerts/rules/*.yml to rule_files in your Prometheus.", stderr=True)
        if runbook_url is None:
            screen.say("For alerts to link to their runbooks, publish those and pass --runbook-url.", stderr=True)


def _shipped() -> dict[str, str]:
    # The wheel carries copies of the repository's folders; an editable install reads the originals.
    root = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parents[1]
    paths = (path for pattern in _SHIPPED for path in sorted(root.glob(pattern)))
    return {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in paths}


def _prometheus_rule(files: dict[str, str]) -> str:
    groups = "".join(text.partition("groups:\n")[2] for name, text in files.items() if "/rules/" in name)
    head = "apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata:\n  name: parsewatch\n"
    return f"{head}spec:\n  groups:\n{indent(groups, '  ')}"


def _config_map(files: dict[str, str]) -> str:
    dashboards = {Path(name).name: text for name, text in files.items() if name.endswith(".json")}
    data = "".join(f"  parsewatch-{name}: |\n{indent(text, '    ')}" for name, text in dashboards.items())
    labels = '  labels:\n    grafana_dashboard: "1"\n'
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: parsewatch-dashboards\n{labels}data:\n{data}"
