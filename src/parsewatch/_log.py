"""Warnings, through structlog where the application has configured it and `logging` where not."""

import json
import logging
import sys
from contextlib import suppress
from typing import Any


def warn(event: str, **fields: Any) -> None:
    # A handler that fails, on a full disk say, is not the watched code's problem.
    with suppress(Exception):
        structlog = sys.modules.get("structlog")
        # Unconfigured, structlog prints to stdout.
        if structlog is not None and structlog.is_configured():
            structlog.get_logger("parsewatch").warning(event, **fields)
            return
        pairs = " ".join(f"{name}={_quoted(value)}" for name, value in fields.items() if value is not None)
        logging.getLogger("parsewatch").warning("%s %s", event, pairs, extra=fields)


def _quoted(value: object) -> str:
    is_word = isinstance(value, str) and value.isprintable() and not any(mark in value for mark in ' "=')
    return str(value) if is_word else json.dumps(value, default=str)
