"""Whether an unreadable answer was lost or made up for, and whether a call took too many attempts."""

import time
from collections import Counter

from parsewatch._calls.state import CallState
from parsewatch._metrics.ledger import StepMeter
from parsewatch._runtime import runtime

_MAX_RETRY_SECONDS = 600
# With no max_attempts, a call is amplified past this many attempts for each understood answer.
_USUAL_ATTEMPTS = 3


def hold_or_lose(call: CallState | None, meter: StepMeter, trace: dict[str, str] | None) -> None:
    if call is not None:
        with runtime.lock:
            if retrying := [each for each in call.lineage() if each.options.retrying]:
                _hold(retrying[-1], meter)
                return
    _count_unreadable(meter, 1, recovered=False, trace=trace)


def settle_retries(call: CallState, recovered: bool) -> None:
    with runtime.lock:
        if recovered:
            newly = call.unreadable - call.recovered
            for each in call.lineage():
                each.recovered += newly
        held, call.held, call.is_closed = call.held, None, True
    for meter, answers in (held or {}).items():
        _count_unreadable(meter, answers, recovered=recovered)


def is_amplified(call: CallState) -> bool:
    attempts = call.requests - call.side_requests
    if call.options.max_attempts is not None:
        return max(attempts, call.answers) > call.options.max_attempts
    if call.options.retrying:
        attempts = max(attempts, call.answers)
    return attempts > _USUAL_ATTEMPTS * max(1, call.answers - call.unreadable)


def _hold(call: CallState, meter: StepMeter) -> None:
    if call.held is None:
        call.held = Counter()
    if not call.held_since or call.last_outcome is None or call.last_outcome.understood:
        call.held_since = time.time()
    call.held[meter] += 1
    # A retry loop that never gives up never closes, and must page all the same.
    if time.time() - call.held_since > _MAX_RETRY_SECONDS:
        for each, answers in call.held.items():
            _count_unreadable(each, answers, recovered=False)
        call.held.clear()


def _count_unreadable(meter: StepMeter, answers: int, *, recovered: bool, trace: dict[str, str] | None = None) -> None:
    meter.unreadable[recovered](answers, trace)
    if not recovered:
        meter.last_unreadable(time.time())
