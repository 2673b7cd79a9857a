"""Get paged when your LLM's answers stop being readable."""

import importlib
from typing import TYPE_CHECKING, Any

from _parsewatch_boot.forks import importing
from parsewatch._calls.handle import Call, current
from parsewatch._calls.streaming import read_stream
from parsewatch._calls.verbs import read, read_text, record, skip, swallowed
from parsewatch._calls.watch import watch
from parsewatch._events import EmptyExtraction, Outcome, Result, UnreadableAnswer
from parsewatch._hooks.capture import Capture
from parsewatch._reading.result import Reading
from parsewatch._setup import configure, flush, serve
from parsewatch._signals.verbs import display, distances, kept, rules, spoke
from parsewatch._wire.instrument import instrument

__all__ = [
    "AnswerRecord",
    "Call",
    "Capture",
    "EmptyExtraction",
    "ModelOutput",
    "Outcome",
    "Reading",
    "Receipt",
    "Result",
    "UnreadableAnswer",
    "configure",
    "current",
    "display",
    "distances",
    "flush",
    "instrument",
    "kept",
    "read",
    "read_stream",
    "read_text",
    "record",
    "rules",
    "serve",
    "skip",
    "spoke",
    "swallowed",
    "watch",
]

if TYPE_CHECKING:
    from parsewatch._reading.model_output import ModelOutput
    from parsewatch._receipts import AnswerRecord, Receipt
else:
    # Defining the first pydantic model is slow, so these load on use.
    _MODELS = {"ModelOutput": "_reading.model_output", "AnswerRecord": "_receipts", "Receipt": "_receipts"}

    def __getattr__(name: str) -> Any:
        if name not in _MODELS:
            raise AttributeError(f"module 'parsewatch' has no attribute {name!r}")
        with importing:
            return getattr(importlib.import_module(f"parsewatch.{_MODELS[name]}"), name)
