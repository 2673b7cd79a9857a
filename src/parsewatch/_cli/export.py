"""`parsewatch export`: write out the alert rules, runbooks and dashboards."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import click

from parsewatch._cli import screen
from parsewatch._cli.failure import Failure, failing_plainly
from parsewatch._metrics.catalogue import METRICS
from parsewatch._monitoring.promql import DEFAULT_LABELS
from parsewatch._monitoring.wording import Links

_PACKAGE = Path(__file__).parents[1]
_SHIPPED = ("alerts/*.yml", "alerts/runbooks/*.md")
_OUR_LABELS = {label for metric in METRICS for label in metric.labels} | {
    *("counter", "window", "verdict", "run", "cause", "le", "severity", "alertname", "datasource")
}


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--by",
    metavar="LABELS",
    default=",".join(DEFAULT_LABELS),
    show_default=True,
    help="The labels that tell one deployment from another. Alerts keep them.",
)
@click.option("--kubernetes", is_flag=True, help="Also write a PrometheusRule and a Grafana ConfigMap.")
@click.option("--runbook-url", metavar="URL", help="Where you will publish the runbooks; alerts link there.")
@click.option(
    "--dashboard-url", metavar="URL", help="Your Grafana's address; alerts link to the step's dashboard there."
)
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
@screen.json_option
def export(
    directory: Path,
    by: str,
    kubernetes: bool,
    runbook_url: str | None,
    dashboard_url: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write the alert rules, runbooks and dashboards to DIR.

    \b
    Example:
      parsewatch export monitoring --by env,job --dashboard-url https://grafana.example.com
    """
    from parsewatch._monitoring.files import for_kubernetes, generated  # Other commands need no YAML.

    labels = _labels(by)
    # People also paste the address of one of the dashboards.
    grafana = _url("--dashboard-url", dashboard_url or Links.grafana).partition("/d/")[0]
    if not urlsplit(grafana).netloc:
        raise Failure("--dashboard-url takes a whole URL, such as https://grafana.example.com")
    links = Links(_url("--runbook-url", runbook_url or Links.runbooks), grafana)
    files = _shipped() | generated(labels, links) | (for_kubernetes(labels, links) if kubernetes else {})
    routing = "alerts/alertmanager.yml"
    files[routing] = files[routing].replace(", ".join(DEFAULT_LABELS), ", ".join(labels))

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
        if runbook_url is None or dashboard_url is None:
            screen.say("For the alerts' links to work, pass --runbook-url and --dashboard-url.", stderr=True)


def _labels(listed: str) -> tuple[str, ...]:
    labels = tuple(label for label in dict.fromkeys(listed.replace(",", " ").split()) if label != "step")
    for label in labels:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", label):
            raise Failure(f"--by takes label names, such as env,job; {label!r} is not one")
        if label in _OUR_LABELS:
            raise Failure(f"--by cannot take {label}, which parsewatch uses itself")
    if not labels:
        raise Failure("--by needs at least one label, such as job")
    return labels


def _url(option: str, url: str) -> str:
    if "{{" in url:
        raise Failure(f"{option} takes a plain URL; Prometheus would run {{{{ as a template")
    return url.rstrip("/")


def _shipped() -> dict[str, str]:
    # The wheel carries copies of the repository's folders; an editable install reads the originals.
    root = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parents[1]
    paths = (path for pattern in _SHIPPED for path in sorted(root.glob(pattern)))
    return {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in paths}
