import gc
import os

for name in list(os.environ):
    if name.upper().startswith(("OTEL_", "PARSEWATCH_", "PROMETHEUS_", "LANGSMITH_", "LANGCHAIN_")):
        del os.environ[name]

import pytest  # noqa: E402

pytest.register_assert_rewrite("support")

from hypothesis import HealthCheck, settings  # noqa: E402
from support.metrics import fresh_metrics  # noqa: E402

import parsewatch as pw  # noqa: E402
from parsewatch._calls import clock  # noqa: E402
from parsewatch._calls.book import book  # noqa: E402

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=150, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # Else every full collection goes through all the SDKs that were imported.


@pytest.fixture(autouse=True)
def metrics():
    """Every test starts from zero, in a registry of its own."""
    yield fresh_metrics()
    pw.configure(sinks=(), capture=None, max_rules=1000)


@pytest.fixture
def wait(monkeypatch):
    """`wait(seconds)` moves on the time that attempts wait by, and counts what has come due."""
    passed = [0.0]
    monkeypatch.setattr(clock, "now", lambda: 1000 + passed[0])

    def move_on(seconds):
        passed[0] += seconds
        book.tick()

    return move_on
