"""Completions seen on the wire. Each is counted once: by a verb that takes it, or when its call closes."""

import time
from collections import deque

from parsewatch._calls.answers import NO_REPLY, count_answer, next_order
from parsewatch._calls.requests import note_answered
from parsewatch._calls.state import CallState, Completion, Prompt, step_name
from parsewatch._events import Outcome
from parsewatch._reading.reader import read_reply, read_stop_reason
from parsewatch._reading.reading import AnyReading
from parsewatch._reading.reply import Reply
from parsewatch._reading.shapes import NO_SHAPE, Shape
from parsewatch._reading.stops import PAUSES
from parsewatch._runtime import runtime

# A long-lived call must not sit on its answers, or on their text.
_MAX_WAITING = 256
_MAX_WAIT_SECONDS = 120
_MAX_DIGESTS = 10_000
_WRONG_SHAPE = (Outcome.MISSING_KEY, Outcome.SCHEMA_MISMATCH, Outcome.AMBIGUOUS_JSON)


def note_completion(call: CallState, reply: Reply, prompt: Prompt | None, *, tool_was_forced: bool) -> None:
    shape = call.options.shape
    reading = read_stop_reason(reply) if shape is NO_SHAPE else read_reply(reply, shape)
    may_be_tool_turn = (
        bool(reply.arguments)
        and not tool_was_forced
        and (reading.understood if shape is NO_SHAPE else reading.outcome in _WRONG_SHAPE)
    )
    # A call to some other tool is an agent's turn. One that resembles the shape is too, unless it is the last.
    if reply.stop in PAUSES or (may_be_tool_turn and not shape.is_try(read_reply(reply, NO_SHAPE).value)):
        note_side_request(call)
        return

    now = time.monotonic()
    completion = Completion(next_order(), now, digest(reply), reading, reply, prompt, may_be_tool_turn)
    with runtime.lock:
        call.completions = waiting = call.completions or deque()
        if waiting and waiting[-1].may_be_tool_turn:
            waiting.pop()
            note_side_request(call)
        waiting.append(completion)
        due = []
        while waiting and (
            call.is_closed or len(waiting) > _MAX_WAITING or now - waiting[0].seen_at > _MAX_WAIT_SECONDS
        ):
            due.append(waiting.popleft())
    for each in due:
        _count(call, each)


def note_side_request(call: CallState) -> None:
    for each in call.lineage():
        each.side_requests += 1


def settle(call: CallState) -> None:
    """Count what no verb took."""
    _look_at_open_streams(call)
    with runtime.lock:
        waiting, call.completions = call.completions, None
    for completion in waiting or ():
        _count(call, completion)


def match(call: CallState, reply: Reply, *, or_latest: bool = True) -> Completion | None:
    """Take the completion that `reply` came from, and give the reply its model and stop reason."""
    if not call.requests and call.parent is None:
        return None
    with runtime.guard("cannot match an answer with its request"):
        if seen := take(call, reply, or_latest=or_latest):
            reply.model = reply.model or seen.reply.model
            if reply.stop is None and seen.digest == digest(reply):
                reply.stop = seen.reply.stop
        return seen
    return None


def count_verdict(
    call: CallState | None,
    step: str | None,
    reading: AnyReading,
    reply: Reply,
    shape: Shape | None,
    model_name: str | None,
    seen: Completion | None,
    pick: str | None = None,
) -> None:
    """Count what the application found an answer to be, unless that answer is counted already. Never raises."""
    try:
        if call is not None:
            if seen is None:
                note_answered(call)
            may_repeat = seen is None and (call.requests or call.parent is not None) and reply is not NO_REPLY
            if call.skips(step) or (may_repeat and _repeats_a_count(call, reply, reading.understood)):
                call.is_explained = True
                return
        if model_name is not None:
            reply.model = str(model_name)
        count_answer(call, step_name(call, step), reading, reply, shape, prompt=seen and seen.prompt, pick=pick)
    except Exception as error:
        runtime.problem("internal_error", "cannot count an answer", error)


def take(call: CallState, reply: Reply | None = None, *, or_latest: bool = True) -> Completion | None:
    """The completion that a verb speaks of: the one with the same text, or else the latest."""
    for each in call.lineage():
        if not each.completions:
            _look_at_open_streams(each)
        if each.completions:
            wanted = None if reply is None else digest(reply)
            with runtime.lock:
                waiting = each.completions or deque()
                places = [place for place, completion in enumerate(waiting) if completion.digest == wanted]
                if places or (or_latest and waiting and not _was_counted(call, wanted)):
                    taken = waiting[place := places[-1] if places else -1]
                    del waiting[place]
                    return taken
    return None


def latest(call: CallState) -> Completion | None:
    return next((each.completions[-1] for each in call.lineage() if each.completions), None)


def _repeats_a_count(call: CallState, reply: Reply, understood: bool) -> bool:
    """Whether `read` was given a completion that is counted already. A new failure is never a repeat."""
    counted = _root(call).counted_digests
    if not counted or (key := digest(reply)) not in counted:
        return False
    with runtime.lock:
        was_understood, times = counted.pop(key, (True, 0))
        if times > 1:
            counted[key] = (was_understood, times - 1)
    return bool(times) and (understood or not was_understood)


def digest(reply: Reply) -> int:
    return hash(reply.written().strip())


def _look_at_open_streams(call: CallState) -> None:
    """A loop that breaks at the stop reason leaves its stream open until the collector runs."""
    for look in list(call.open_streams or ()):
        look()


def _was_counted(call: CallState, key: int | None) -> bool:
    return key in (_root(call).counted_digests or ())


def _root(call: CallState) -> CallState:
    return [call, *call.lineage()][-1]


def _count(call: CallState, completion: Completion) -> None:
    if call.skips(None):
        return
    root = _root(call)
    with runtime.lock:
        root.counted_digests = counted = root.counted_digests or {}
        times = counted.get(completion.digest, (True, 0))[1]
        if len(counted) < _MAX_DIGESTS:
            counted[completion.digest] = (completion.reading.understood, times + 1)
    shape = None if call.options.shape is NO_SHAPE else call.options.shape
    count_answer(
        call,
        call.options.step,
        completion.reading,
        completion.reply,
        shape,
        order=completion.order,
        prompt=completion.prompt,
    )
