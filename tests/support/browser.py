"""Headless Chromium, which can reach nothing but loopback."""

import os
import shutil
import tempfile

import pytest

from support.processes import finish

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
_QUIET = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --no-proxy-server --hide-scrollbars"""


def browse(url, *options):
    """What it prints."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)
        return finish([*command, *as_root, f"--user-data-dir={profile}", *options, url]).stdout


def shown(url, seconds=0.1):
    """The page's document after that much of its own time."""
    return browse(url, f"--virtual-time-budget={int(seconds * 1000)}", "--dump-dom")
