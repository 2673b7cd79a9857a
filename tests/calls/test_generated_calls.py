"""Calls are generated together with the truth about each answer, and the counts have to agree with it."""

import asyncio
import itertools
import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.answers import chat
from support.metrics import fresh_metrics
from support.wire import ask_async

import parsewatch as pw

NO_COMPLETION = ("http_error", "timeout")


@dataclass
class Row:
    """One question: what each try brings, and how the application deals with it."""

    tries: list[str]
    is_hooked: bool
    handling: str
    form: str


@dataclass
class Hedge:
    is_same_prompt: bool


@dataclass
class Abandoned:
    """A watched call that is cancelled while its request is out."""


@dataclass
class Group:
    members: list
    is_concurrent: bool
    is_watched: bool


@st.composite
def rows(draw):
    is_hooked = draw(st.booleans())
    faults = ["prose", "cut", "misnamed", *(["token_limit", *NO_COMPLETION] if is_hooked else [])]
    tries = draw(st.lists(st.sampled_from(faults), max_size=2)) + draw(st.sampled_from([[], ["good"], ["fenced"]]))
    handlings = ["read", "argument", "read_then_argument", "read_in_argument", "swallow_then_read", "reraise"]
    handling = draw(st.sampled_from(handlings + ["nothing", "swallow"] * is_hooked))
    return Row(tries or ["good"], is_hooked, handling, draw(st.sampled_from(["text", "trimmed", "parsed"])))


programs = st.recursive(
    st.one_of(rows(), rows(), rows(), st.builds(Hedge, st.booleans()), st.just(Abandoned())),
    lambda members: st.builds(Group, st.lists(members, min_size=1, max_size=4), st.booleans(), st.booleans()),
    max_leaves=10,
)


class Application:
    def __init__(self):
        self.truth = Counter()
        self._numbers = itertools.count(1000)

    async def run(self, part):
        if isinstance(part, Group):
            await (pw.watch("group", key="items")(self._group) if part.is_watched else self._group)(part)
        else:
            await {Row: self._row, Hedge: self._hedge, Abandoned: self._abandoned}[type(part)](part)

    async def _group(self, group):
        if group.is_concurrent:
            await asyncio.gather(*map(self.run, group.members))
        else:
            for member in group.members:
                await self.run(member)

    def _text(self, kind):
        number = next(self._numbers)
        good = json.dumps({"items": [{"name": f"part number {number}"}]})
        spoiled = {
            "fenced": f"```json\n{good}\n```",
            "prose": f"I cannot help with {number}.",
            "misnamed": good.replace("items", "things"),
            "cut": good[:-4],
            "token_limit": good[:-4],
        }
        return spoiled.get(kind, good)

    async def _row(self, row):
        prompt, failures = f"row {next(self._numbers)}", 0
        with pw.watch("row", key="items", retrying=True):
            for place, kind in enumerate(row.tries):
                text = await self._ask(row, kind, prompt)
                is_kept = text is not None and self._handle(row, text) and kind in ("good", "fenced")
                is_request_only = kind in NO_COMPLETION and place < len(row.tries) - 1
                self.truth["understood"] += is_kept
                failures += not (is_kept or is_request_only)
        self.truth["recovered" if is_kept else "lost"] += failures
        return is_kept

    async def _ask(self, row, kind, prompt):
        text = self._text(kind)
        if not row.is_hooked:
            await asyncio.sleep(0)
            return text
        reply = {"http_error": 500, "token_limit": chat(text, "length")}.get(kind, text)
        try:
            if kind == "timeout":
                return await asyncio.wait_for(ask_async(reply, prompt, after=60), 0.003)
            return await ask_async(reply, prompt, after=0)
        except (httpx.HTTPError, asyncio.TimeoutError) as error:
            if row.handling == "read":
                pw.read('{"items": []}')
            elif row.handling != "nothing":
                pw.swallowed(error)

    def _handle(self, row, text):
        """Whether the application got the data, if there was any."""
        handed = text.strip("`json\n") if row.form == "trimmed" else text
        with suppress(ValueError):
            handed = json.loads(text) if row.form == "parsed" else handed
        parser = pw.watch("row", answer_arg="answer", key="items")
        if row.handling in ("swallow", "swallow_then_read", "reraise"):
            try:
                (parser(lambda answer: json.loads(answer)) if row.handling == "reraise" else json.loads)(text)
            except ValueError as error:
                pw.swallowed(error)
                if row.handling != "swallow_then_read":
                    return False
        if row.handling in ("read", "read_then_argument", "swallow_then_read"):
            pw.read(handed)
        if row.handling in ("argument", "read_then_argument"):
            parser(lambda answer: [{"name": "something"}])(handed)
        if row.handling == "read_in_argument":
            parser(lambda answer: pw.read(answer).items)(handed)
        return True

    async def _hedge(self, hedge):
        prompt = f"hedge {next(self._numbers)}"
        winner = asyncio.create_task(ask_async(self._text("good"), prompt, after=0.001))
        loser = asyncio.create_task(ask_async(self._text("good"), prompt + "!" * (not hedge.is_same_prompt), after=60))
        pw.read(await winner)
        loser.cancel()
        await asyncio.gather(loser, return_exceptions=True)
        self.truth["understood"] += 1

    async def _abandoned(self, _):
        task = asyncio.create_task(pw.watch("abandoned")(ask_async)("", f"abandoned {next(self._numbers)}", after=60))
        await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


@pytest.mark.parametrize("is_in_a_watch", [True, False])
@settings(max_examples=250)
@given(programs)
def test_every_answer_is_counted_once_and_no_failure_is_understood(is_in_a_watch, program):
    metrics, application = fresh_metrics(), Application()
    asyncio.run(application.run(Group([program], False, is_in_a_watch)))
    pw.flush()
    truth, text = application.truth, metrics.text()
    metrics.text = lambda: text
    assert +truth == +Counter(
        understood=metrics.total("answers_total", understood="true"),
        lost=metrics.total("unreadable_answers_total", recovered="false"),
        recovered=metrics.total("unreadable_answers_total", recovered="true"),
    )
    assert metrics.total("answers_total") == truth.total()
    assert (metrics.total("nothing_kept_total"), metrics.problems()) == (0, set())
