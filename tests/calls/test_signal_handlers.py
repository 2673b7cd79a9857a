"""An exception that the application's signal handler raises passes through, wherever it finds us."""

import contextvars
import functools
import gc
import inspect
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support.answers import CUT, GOOD, INVALID, Item, chat, chat_chunks, read
from support.wire import ask, post, stream

import parsewatch as pw

SOURCE = str(Path(pw.__file__).parent)
MESSY = f'See [1] and {{"a": "\\d", }}. <think>x</think> ```json\n{GOOD}\n```'


def reading():
    with pw.watch("step", retrying=True):
        read(MESSY), read(INVALID), read(chat(CUT)), pw.read(CUT[:-3] + "}]}", repair=json.loads)
        pw.read('{"items": "[1"}', {"type": "object"}), pw.read_text("high", float)
        list(pw.read_stream(chat_chunks("[1]")))
        pw.swallowed(KeyError())
        pw.record("ok")


def requesting():
    with pw.watch("step"):
        post(500)
        read(ask(GOOD))
        with stream(chat_chunks("[1]")) as response:
            response.read()


def signalling():
    pw.spoke(True), pw.rules({"a": "bad"}), pw.kept("s", 2, 1), pw.distances(range(10)), pw.display({"a": [1]})


parser = pw.watch("step", answer_arg="text", key="items", item=Item, count=len, spoke=bool)(lambda text: [text])


@pytest.mark.parametrize("application", [reading, requesting, signalling, lambda: parser(GOOD)])
@pytest.mark.parametrize("kind", [TimeoutError, ValueError, RuntimeError])
def test_in_every_function_of_ours(application, kind, metrics):
    def handler(number, frame):
        raise kind("mine")

    def run(is_chosen):
        def trace(frame, *_):
            # Closing a generator is traced as a call, though it runs no code and so no handler.
            code = frame.f_code
            if code.co_filename.startswith(SOURCE) and not code.co_flags & inspect.CO_GENERATOR and is_chosen(code):
                signal.raise_signal(signal.SIGUSR1)

        sys.settrace(trace)
        try:
            application()
        finally:
            sys.settrace(None)

    earlier, places = signal.signal(signal.SIGUSR1, handler), {}
    try:
        application()
        run(lambda place: places.setdefault(place))
        for place in places:
            reached = []
            with suppress(kind):
                contextvars.copy_context().run(run, lambda each, p=place, r=reached: each == p and not r.append(1))
                assert not reached, f"swallowed in {place.co_name}"
    finally:
        signal.signal(signal.SIGUSR1, earlier)
    assert (len(places) > 10, metrics.problems() <= {"bad_input"}) == (True, True)


class Limit:
    def __call__(self, *args):
        raise TimeoutError

    def once(self, reason, number, frame):
        signal.signal(number, signal.SIG_IGN)
        raise TimeoutError


@pytest.mark.parametrize("handler", [Limit(), functools.partial(Limit().once, "soft limit")])
def test_any_kind_of_handler_and_a_good_answer_stays_good(handler, metrics):
    earlier = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(TimeoutError):
            pw.read_text("0.7", lambda text: signal.raise_signal(signal.SIGUSR1))
        signal.signal(signal.SIGUSR1, handler)
        with pytest.raises(TimeoutError):
            pw.watch(answer_arg="text", key="items")(lambda text: signal.raise_signal(signal.SIGUSR1))(GOOD)
    finally:
        signal.signal(signal.SIGUSR1, earlier)
    assert metrics.outcomes() == {"ok": 1}


def test_no_python_code_of_ours_runs_in_the_collector_which_would_swallow_it():
    assert not [each for each in gc.callbacks if getattr(each, "__module__", None) and "parsewatch" in each.__module__]
