"""An agent's decision to speak or stay silent."""

from typing import Any

from parsewatch._calls import completions
from parsewatch._calls.answers import last_loose_failure
from parsewatch._calls.options import UNNAMED
from parsewatch._calls.state import CallState
from parsewatch._metrics import catalogue
from parsewatch._runtime import runtime


def count_decision(call: CallState | None, step: str, did_speak: Any) -> None:
    did_speak = did_speak.tolist() if hasattr(did_speak, "tolist") else did_speak  # NumPy's bool
    if did_speak is not True and _follows_unreadable(call, step):
        return
    if not isinstance(did_speak, bool):
        raise TypeError
    meter = runtime.meter(step)
    meter.series(catalogue.DECISIONS, "spoke")(int(did_speak))
    meter.series(catalogue.DECISIONS, "silent")(int(not did_speak))


def _follows_unreadable(call: CallState | None, step: str) -> bool:
    if call is None:
        # Unnamed answers and decisions need have nothing to do with each other.
        follows = step != UNNAMED and last_loose_failure.get() == step
        last_loose_failure.set(None)
        return follows
    if (seen := completions.latest(call)) and seen.order > call.last_order:
        return not seen.reading.understood
    if call.last_outcome is not None:
        return not call.last_outcome.understood
    return call.argument is not None and not call.argument[0].understood
