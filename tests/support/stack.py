"""Real Prometheus, Alertmanager and Pushgateway, on the configuration files that docker-compose.yml mounts."""

import json
import shutil
import urllib.parse
import urllib.request
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import yaml

from support.processes import ROOT, free_port, http_server, running, wait_until
from support.tools import TOOLS_HOME, find


def get(url):
    return urllib.request.urlopen(url, timeout=10).read()


@contextmanager
def server(name, directory, *arguments, ready="/-/ready", port=None):
    address = f"127.0.0.1:{(port := port or free_port())}"
    command = [find(name), f"--web.listen-address={address}", *arguments]
    with running(command, cwd=TOOLS_HOME if TOOLS_HOME.exists() else directory, log=directory / f"{name}.log"):
        wait_until(lambda: get(f"http://{address}{ready}"))
        yield port


@contextmanager
def stack(directory, demo_port=None, app_port=None):
    """Only addresses and intervals differ from the shipped files, and a page waits seconds, not two minutes."""
    notifications = []

    def receive(handler, body):
        notifications.extend({**alert, "receiver": handler.path} for alert in json.loads(body)["alerts"])
        handler.reply()

    shutil.copytree(ROOT / "alerts", alerts := directory / "alerts")
    for rules in (alerts / "rules").iterdir():
        rules.write_text(rules.read_text().replace("interval: 30s", "interval: 1s").replace("offset 2m", "offset 3s"))
    with ExitStack() as started:
        webhook = started.enter_context(http_server(receive))
        routing = yaml.safe_load((alerts / "alertmanager.yml").read_text())
        for receiver in routing["receivers"]:
            receiver["webhook_configs"] = [{"url": f"{webhook}/{receiver['name']}", "send_resolved": False}]
        routing["route"] |= {"group_wait": "6s", "group_interval": "1s"}
        routing["route"]["routes"][0]["group_wait"] = "1s"
        (alerts / "alertmanager.yml").write_text(yaml.safe_dump(routing))
        options = [
            f"--config.file={alerts}/alertmanager.yml",
            f"--storage.path={directory}/am",
            "--cluster.listen-address=",
        ]
        alertmanager = started.enter_context(server("alertmanager", directory, *options))
        gateway = started.enter_context(server("pushgateway", directory, "--persistence.file="))

        config = yaml.safe_load((alerts / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{alertmanager}"]
        ports = {"demo": demo_port, "my-app": app_port, "pushgateway": gateway}
        for job in config["scrape_configs"]:
            port = ports[job["job_name"]]
            job["static_configs"][0]["targets"] = [f"127.0.0.1:{port}"] if port else []
        (alerts / "prometheus.yml").write_text(yaml.safe_dump(config))
        options = [f"--config.file={alerts}/prometheus.yml", f"--storage.tsdb.path={directory}/tsdb"]
        running_now = started.enter_context(ExitStack())
        port = running_now.enter_context(server("prometheus", directory, *options))
        prometheus = f"http://127.0.0.1:{port}/api/v1"

        def restart():
            running_now.close()
            running_now.enter_context(server("prometheus", directory, *options, port=port))

        def query(expr):
            return json.loads(get(f"{prometheus}/query?{urllib.parse.urlencode({'query': expr})}"))["data"]["result"]

        wait_until(lambda: json.loads(get(f"{prometheus}/alertmanagers"))["data"]["activeAlertmanagers"])
        yield SimpleNamespace(
            query=query,
            restart=restart,
            rules=lambda: [
                rule for group in json.loads(get(f"{prometheus}/rules"))["data"]["groups"] for rule in group["rules"]
            ],
            value=lambda expr: sum(float(each["value"][1]) for each in query(expr)),
            notifications=notifications,
            gateway=f"http://127.0.0.1:{gateway}",
        )
