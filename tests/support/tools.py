"""Finds the Prometheus programs on PATH or in .tools/. Run as a script, it fetches those that are missing."""

import hashlib
import io
import platform
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from pathlib import Path

TOOLS_HOME = Path(__file__).parents[2] / ".tools"
BIN = TOOLS_HOME / "bin"
TEMPLATES = b"usr/share/prometheus/alertmanager"
# Debian's name for the program and its package; the upstream project and release.
TOOLS = {
    "prometheus": ("prometheus", "prometheus", "3.5.0"),
    "promtool": ("promtool", "prometheus", "3.5.0"),
    "alertmanager": ("prometheus-alertmanager", "alertmanager", "0.28.1"),
    "pushgateway": ("prometheus-pushgateway", "pushgateway", "1.11.1"),
    "node_exporter": ("prometheus-node-exporter", "node_exporter", "1.9.1"),
}


def locate(name):
    return shutil.which(name) or shutil.which(TOOLS[name][0]) or shutil.which(name, path=BIN)


def find(name):
    path = locate(name)
    assert path, f"{name} is not on PATH or in .tools/; `make test` fetches it"
    return path


def from_debian(names):
    with tempfile.TemporaryDirectory() as scratch:
        # Package lists of our own, so that no root is needed.
        (Path(scratch) / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
        subprocess.run([*apt, "update"], capture_output=True)
        # promtool has a package of its own only from Debian 13.
        for package in {TOOLS[name][0] for name in names} | {"prometheus"}:
            subprocess.run([*apt, "download", package], cwd=scratch, capture_output=True)
        for archive in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", archive, f"{scratch}/root"], check=True)
        for name in names:
            if (program := Path(scratch, "root/usr/bin", TOOLS[name][0])).exists():
                # Debian's Alertmanager looks for its templates at a fixed path. Our copy finds them from TOOLS_HOME.
                (BIN / name).write_bytes(
                    program.read_bytes().replace(b"/" + TEMPLATES, TEMPLATES.replace(b"/", b"//", 1))
                )
                (BIN / name).chmod(0o755)
        if (templates := Path(scratch, "root", TEMPLATES.decode())).exists():
            shutil.copytree(
                templates, TOOLS_HOME / TEMPLATES.decode(), dirs_exist_ok=True, ignore=shutil.ignore_patterns("ui")
            )


def from_upstream(name):
    _, project, version = TOOLS[name]
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    folder = f"{project}-{version}.{platform.system().lower()}-{machine}"
    release = f"https://github.com/prometheus/{project}/releases/download/v{version}"
    archive, sums = (
        urllib.request.urlopen(f"{release}/{file}", timeout=120).read()
        for file in (f"{folder}.tar.gz", "sha256sums.txt")
    )
    if hashlib.sha256(archive).hexdigest().encode() not in sums:
        raise SystemExit(f"{folder}.tar.gz does not match its checksum")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        (BIN / name).write_bytes(files.extractfile(f"{folder}/{name}").read())
    (BIN / name).chmod(0o755)


if __name__ == "__main__":
    if missing := [name for name in TOOLS if not locate(name)]:
        print(f"Fetching {', '.join(missing)} into .tools/")
        BIN.mkdir(parents=True, exist_ok=True)
        if shutil.which("apt-get"):
            from_debian(missing)
        for name in missing:
            if not locate(name):
                from_upstream(name)
