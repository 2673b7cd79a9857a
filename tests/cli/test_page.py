"""The page, live and saved."""

import re
import urllib.request
from itertools import count

from support.answers import CUT, GOOD, read
from support.browser import needs_chromium, shown
from support.processes import PARSEWATCH, finish, free_port, http_server, running, script, wait_until

from parsewatch._report import trend
from parsewatch._report.page import LivePage, render
from parsewatch._report.summary import of_exposition
from parsewatch._runtime import runtime


def words_of(page):
    return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", page).split())


def fetch(url):
    return urllib.request.urlopen(url).read().decode()


@needs_chromium
def test_a_browser_shows_the_demos_incident_with_its_step_and_cause():
    url = f"http://127.0.0.1:{(port := free_port())}/"
    with running([*PARSEWATCH, "demo", "--serve", "--port", port, "--incident-after", 1]):
        wait_until(lambda: "losing answers" in (page := fetch(url)) and "Raise the token cap" in page)
        said = words_of(shown(url))
    assert re.search(r"line_items losing answers .* truncated model SmolLM2\S+ prompt v2 .* review within", said)
    assert "The last 10 minutes" in said and "never matched /legacy/orders/**, fax/*" in said


@needs_chromium
def test_it_refreshes_itself_asks_for_nothing_else_and_says_when_the_program_has_gone(metrics):
    live, paths = LivePage(runtime.export.snapshot), []

    def respond(handler, _):
        paths.append(handler.path)
        read(GOOD, step="<img src=/x><b>x</b>")
        handler.reply(live.render() if len(paths) < 3 else b"", content_type="text/html")

    with http_server(respond) as url:
        document = shown(url, seconds=7)
    assert (paths, "0 of 2 answers lost" in document) == (["/"] * 3, True)
    assert "&lt;img src=/x&gt;&lt;b&gt;x&lt;/b&gt;" in document and 'role="alert">' in document


def test_serve_and_run_have_it_beside_the_metrics(tmp_path):
    source = """
    import sys, urllib.request, parsewatch as pw
    port = sys.argv[1] if sys.argv[1:] else pw.serve(0)
    pw.read("Sorry, SECRET", step="orders")
    print(urllib.request.urlopen(f"http://127.0.0.1:{port}/").read().decode())
    """
    program, port = script(tmp_path, source), free_port()
    for command in (program, [*PARSEWATCH, "run", "--port", port, "--", *program, port]):
        page = finish(command).stdout
        assert "orders losing answers" in words_of(page) and "SECRET" not in page


def test_a_saved_page_is_one_file_with_no_script_or_address(metrics):
    read(CUT, step="orders", model_name='"><script>')
    page = render(of_exposition(metrics.text())).decode()
    assert not re.search(r"<script|https?:|src=|url\(|http-equiv=.refresh", page)


def test_a_new_incident_shows_after_hours_of_health_and_the_trend_forgets(metrics, monkeypatch):
    monkeypatch.setattr(trend, "_now", count().__next__)
    live = LivePage(runtime.export.snapshot)

    def later(answer, times):
        for _ in range(times):
            read(answer, step="orders")
        return words_of(live.render().decode())

    for _ in range(2 * trend.BARS):
        said = later(GOOD, 5)
    assert "orders within objective" in said and " 0 of 55 were" in said
    said = later(CUT, 10)
    assert "orders failing now" in said and "10 of 60 were" in said
    assert len(live._trend._bars) == trend.BARS


def test_steady_traffic_gives_even_bars_however_the_looks_fall(monkeypatch):
    monkeypatch.setattr(trend, "_now", count(0, 0.6).__next__)
    steady = trend.Trend()
    for look in range(1, 200):
        steady.note(of_exposition(f'parsewatch_answers_total{{step="s",outcome="ok"}} {6 * look}'))
    assert {round(bar.answers) for bar in steady.of("s")[:-1]} == {10}


def test_a_loss_that_waits_for_a_retry_is_not_green(metrics):
    waiting = 'parsewatch_answers_total{step="orders",outcome="truncated"} 1.0'
    assert "orders waiting for retries" in words_of(render(of_exposition(waiting)).decode())
