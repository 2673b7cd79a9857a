"""Warnings, through structlog where the application has configured it and `logging` where not."""

import logging
from typing import Any

from _parsewatch_boot.forks import importing
from parsewatch._interrupts import ignoring


def warn(event: str, **fields: Any) -> None:
    # A handler that fails, on a full disk say, is not the watched code's problem.
    with ignoring(Exception):
        with importing:
            import structlog

        # Unconfigured, structlog prints to stdout.
        if structlog.is_configured():
            structlog.get_logger("parsewatch").warning(event, **fields)
            return
        given = {name: value for name, value in fields.items() if value is not None}
        line = structlog.processors.LogfmtRenderer(bool_as_flag=False)(None, "warning", given)
        logging.getLogger("parsewatch").warning("%s %s", event, line, extra=fields)
