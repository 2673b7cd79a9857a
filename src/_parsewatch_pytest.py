"""The pytest plugin. It stands outside the package so that pytest's start-up does not import prometheus-client."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from parsewatch.testing import Recording


@pytest.fixture
def parsewatch_recording() -> Iterator["Recording"]:
    """The outcomes, results and receipts of everything that parsewatch watches during the test."""
    from parsewatch.testing import recording

    with recording() as recorded:
        yield recorded
