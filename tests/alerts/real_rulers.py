"""The unedited rules in real time, which takes seven minutes. It is not part of `make test`; run `make test-rulers`."""

import json
import shutil
import time
from contextlib import ExitStack

import pytest
import yaml
from support.backfill import ask
from support.processes import ROOT, free_port, http_server, running, script, wait_until
from support.stack import get, server
from support.timeline import lost

RULES = f"{ROOT}/alerts/rules/*.yml"
APP = """
import sys, time, parsewatch as pw
for _ in range(6):
    pw.read("[1", step="extract")
pw.serve(int(sys.argv[1]))
time.sleep(1000)
"""


def prometheus(started, directory, scraping, notifier):
    alerting = {"alertmanagers": [{"static_configs": [{"targets": [notifier.removeprefix("http://")]}]}]}
    (config := directory / "config.yml").write_text(
        yaml.dump({**scraping, "rule_files": [RULES], "alerting": alerting})
    )
    options = f"--config.file={config}", f"--storage.tsdb.path={directory}/tsdb"
    url = f"http://127.0.0.1:{started.enter_context(server('prometheus', directory, *options))}"
    return url, url


def vmalert(started, directory, scraping, notifier):
    """Its writes land up to 45 seconds late."""
    assert shutil.which("vmalert"), "put victoria-metrics and vmalert on PATH"
    (config := directory / "config.yml").write_text(yaml.dump(scraping))
    store, ruler = (f"127.0.0.1:{free_port()}" for _ in range(2))
    options = f"-httpListenAddr={store}", f"-storageDataPath={directory}/data", f"-promscrape.config={config}"
    started.enter_context(running(["victoria-metrics", *options], log=directory / "store.log"))
    wait_until(lambda: get(f"http://{store}/health"))
    urls = f"-datasource.url=http://{store}", f"-remoteWrite.url=http://{store}", f"-notifier.url={notifier}"
    options = f"-httpListenAddr={ruler}", f"-rule={RULES}", "-remoteWrite.flushInterval=45s"
    started.enter_context(running(["vmalert", *urls, *options], log=directory / "ruler.log"))
    return f"http://{store}", f"http://{ruler}"


@pytest.mark.parametrize("start", [prometheus, vmalert])
def test_two_runs_of_six_losses_make_twelve_and_one_page(start, tmp_path):
    alerts, port = [], free_port()
    job = {"job_name": "app", "scrape_interval": "15s", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
    with ExitStack() as started:
        notifier = started.enter_context(http_server(lambda to, body: (alerts.extend(json.loads(body)), to.reply())))
        store, ruler = start(started, tmp_path, {"scrape_configs": [job]}, notifier)
        with running([*script(tmp_path, APP), port]):
            time.sleep(75)
        with running([*script(tmp_path, APP), port]):
            time.sleep(360)
        counts = ask(store, "query", query=f"max_over_time({lost('5m')}[1h]) or max_over_time({lost('3h')}[1h])")[
            "result"
        ]
        assert {each["metric"]["window"]: each["value"][1] for each in counts} == {"5m": "12", "3h": "12"}
        groups = json.loads(get(f"{ruler}/api/v1/rules"))["data"]["groups"]
        assert [rule["lastError"] for group in groups for rule in group["rules"] if rule.get("lastError")] == []
    pages = [each for each in alerts if each["labels"]["severity"] == "critical"]
    assert len({each["startsAt"] for each in pages}) == 1
    assert pages[0]["annotations"]["description"].startswith("12 of 12 answers of step extract were lost in the last ")
