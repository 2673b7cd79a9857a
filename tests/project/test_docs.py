"""The docs describe the product as it is."""

import html
import inspect
import re
import sys

import pytest
from support.metrics import Metrics
from support.processes import PARSEWATCH, ROOT, finish, free_port, script

import parsewatch as pw
from parsewatch._metrics.catalogue import METRICS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("alerts/runbooks/*.md"))]


def blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def test_the_readmes_example_emits_what_the_readme_shows(tmp_path):
    port = free_port()
    scrape = f"import urllib.request\nprint(urllib.request.urlopen('http://127.0.0.1:{port}/metrics').read().decode())"
    first, *others = blocks("README.md")
    command = script(tmp_path, "\n".join([first, scrape, *others]))
    output = finish([*PARSEWATCH, "run", "--port", port, "--", *command]).stdout
    assert set(blocks("README.md", "text")[0].splitlines()) <= set(output.splitlines())


def test_the_api_pages_examples_run_and_give_a_test(tmp_path):
    script(tmp_path, "\n".join(blocks("docs/api.md")), "test_page.py")
    assert "1 passed" in finish([sys.executable, "-m", "pytest", "-p", "no:cacheprovider"], cwd=tmp_path).stdout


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


def test_the_picture_shows_the_demos_output():
    drawn = html.unescape(re.sub(r"<[^>]*>", " ", (ROOT / "docs/demo.svg").read_text().partition('-matrix">')[2]))
    assert drawn.split() == finish([*PARSEWATCH, "demo"]).stdout.split(), "run `make picture`"
