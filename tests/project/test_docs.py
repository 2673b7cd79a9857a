"""The docs describe the product as it is."""

import inspect
import re
import socket
import sys

import pytest
from support.metrics import Metrics
from support.processes import PARSEWATCH, ROOT, finish, free_port, running, script, wait_until
from support.tools import find

import parsewatch as pw
from parsewatch._metrics.catalogue import METRICS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("alerts/runbooks/*.md"))]


def blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def test_the_readmes_examples_run_and_log_what_it_shows(tmp_path):
    logged = finish(script(tmp_path, "\n".join(blocks("README.md")))).stderr
    assert logged.startswith(blocks("README.md", "text")[1].strip())


def test_the_tutorial_from_the_loss_to_its_fix(tmp_path):
    port = str(free_port())
    model, app, watch, parser = (each.replace("8000", port) for each in blocks("docs/tutorial.md"))
    replay = [*PARSEWATCH, "replay", "fixtures", "--strict", "--parser", "app:parse"]
    (summary,) = blocks("docs/tutorial.md", "text")

    def run(source, *options, status=0, **variables):
        command = [*PARSEWATCH, "run", "--port", free_port(), *options, "--", *script(tmp_path, source), 10]
        return finish(command, cwd=tmp_path, status=status, **variables).stderr

    with running(script(tmp_path, model, "model.py")):
        wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
        said = run(app)
        assert said.endswith(summary) and summary == blocks("README.md", "text")[0] and "parser=app:6" in said
        app = app.replace("def risks", watch + "def risks")
        assert "\nrisks: losing answers" in run(app, "--fail-under", 0.95, status=1, PARSEWATCH_CAPTURE="fixtures")
        finish(replay, cwd=tmp_path, status=1)
        assert "pass --parser" in finish(replay[:-2], cwd=tmp_path, status=1).stdout
        assert "0 of 10 answers lost" in run(re.sub(r"(?s)def parse.*?return \[\]", parser, app))
    replayed = finish(replay, cwd=tmp_path).stdout
    assert "fixed" in replayed.split() and "1 replayed" in replayed

    finish([*PARSEWATCH, "export", "monitoring"], cwd=tmp_path)
    (tmp_path / "prometheus.yml").write_text(*blocks("docs/tutorial.md", "yaml"))
    assert "2 rule files" in finish([find("promtool"), "check", "config", "prometheus.yml"], cwd=tmp_path).stdout


def test_the_api_pages_examples_run_and_give_a_test(tmp_path):
    script(tmp_path, "\n".join(blocks("docs/api.md")), "test_page.py")
    assert "1 passed" in finish([sys.executable, "-m", "pytest", "-p", "no:cacheprovider"], cwd=tmp_path).stdout


def test_the_outcomes_pages_examples_have_the_outcomes_that_it_gives(tmp_path):
    finish(script(tmp_path, *blocks("docs/outcomes.md")))
    rows = re.findall(r"^\| `(.*)` \| `(\w+)` \| [A-Z]", (ROOT / "docs/outcomes.md").read_text(), re.M)
    assert len(rows) > 5 and [(text, pw.read(text, key="items").outcome) for text, _ in rows] == rows


def test_the_serverless_recipe_delivers_its_call(tmp_path):
    source = blocks("docs/deployment.md")[0] + "import os; os._exit(0)"
    finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom")
    assert Metrics((tmp_path / "out.prom").read_text).results() == {"clean": 1}


def test_the_metrics_page_matches_the_catalogue():
    rows = re.findall(
        r"^\| `(parsewatch_\w+)` \| (\w+) \|(.*?)\| (.*) \|$", (ROOT / "docs/metrics.md").read_text(), re.M
    )
    listed = [(name, kind, tuple(re.findall(r"\w+", labels)), meaning) for name, kind, labels, meaning in rows]
    assert listed == [(metric.name, metric.kind, metric.labels, metric.help) for metric in METRICS]


def test_the_series_are_counted_rightly(metrics):
    own = len(metrics.samples())
    pw.watch("step")(len)
    step = len(metrics.samples()) - own
    pw.distances(range(10), step="step")
    text = (ROOT / "docs/deployment.md").read_text()
    assert f"exports {own} series of its own and {step} for each step" in text
    assert f"`distances` | {len(metrics.samples()) - own - step} |" in text


def test_every_public_name_is_documented():
    text = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    options = [
        name for function in (pw.watch, pw.configure, pw.Capture) for name in inspect.signature(function).parameters
    ]
    alerts = [path.stem for path in ROOT.glob("alerts/runbooks/*.md")]
    assert [name for name in (*pw.__all__, *pw.Outcome, *pw.Result, *options, *alerts) if name not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(errors="replace"), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
