"""A cancelled request is no answer if it lost a race or its whole call was cancelled, and otherwise a timeout."""

import asyncio
import itertools
from contextlib import suppress

import httpx
import pytest
from support.answers import GOOD
from support.wire import URL, ask_async, async_client, body

import parsewatch as pw

NEVER = 60


async def within(seconds, coroutine):
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(coroutine, seconds)


async def race(*legs, then=0):
    tasks = list(map(asyncio.ensure_future, legs))
    _, losers = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    await asyncio.sleep(then)
    for loser in losers:
        loser.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def a_deadline():
    await within(0.01, ask_async(GOOD, after=NEVER))


async def a_deadline_that_is_reported():
    try:
        await asyncio.wait_for(ask_async(GOOD, after=NEVER), 0.01)
    except asyncio.TimeoutError as error:
        pw.swallowed(error)


async def a_deadline_around_an_inner_call():
    await within(0.01, pw.watch("inner")(ask_async)(GOOD, after=NEVER))


async def a_deadline_and_a_retry():
    await a_deadline()
    await within(NEVER, ask_async(GOOD))


async def deadlines_among_samples_that_came_in_time():
    await asyncio.gather(*(within(0.03, ask_async(GOOD, after=after)) for after in (0, NEVER, 0, NEVER)))


async def what_is_left_when_a_batch_runs_out_of_time():
    tasks = [asyncio.create_task(ask_async(GOOD, prompt, after)) for prompt, after in [("a", 0), ("b", NEVER)]]
    await asyncio.wait(tasks, timeout=0.5)
    tasks[1].cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def a_hedge_with_a_deadline_on_each_leg():
    await race(*(within(NEVER, ask_async(GOOD, after=after)) for after in (0.001, NEVER)))


async def a_hedge_that_is_called_off_late():
    await race(ask_async(GOOD), ask_async(GOOD, after=NEVER), then=0.2)


async def a_deadline_on_a_busy_batch():
    async def worker():
        for number in itertools.count():
            await ask_async(GOOD, f"row {number}")

    await within(0.05, asyncio.gather(ask_async(GOOD, "stuck", after=NEVER), worker()))


async def a_hedge_whose_loser_is_not_waited_for():
    tasks = [asyncio.create_task(ask_async(GOOD, after=after)) for after in (0.001, NEVER)]
    await tasks[0]
    tasks[1].cancel()


@pytest.mark.parametrize("is_watched", [True, False])
@pytest.mark.parametrize(
    ("application", "timeouts", "completions"),
    [
        (a_deadline, 1, 0),
        (a_deadline_that_is_reported, 1, 0),
        (a_deadline_and_a_retry, 0, 1),
        (deadlines_among_samples_that_came_in_time, 2, 2),
        (a_hedge_with_a_deadline_on_each_leg, 0, 1),
        (a_hedge_that_is_called_off_late, 0, 1),
        (a_hedge_whose_loser_is_not_waited_for, 0, 1),
    ],
)
def test_a_deadline_is_told_from_a_race(application, timeouts, completions, is_watched, metrics):
    asyncio.run((pw.watch("step")(application) if is_watched else application)())
    pw.flush()
    counted = metrics.total("answers_total", outcome="timeout"), metrics.total("answers_total", understood="unknown")
    assert (counted, metrics.total("answers_total")) == ((timeouts, completions), timeouts + completions)


@pytest.mark.parametrize("application", [a_deadline_around_an_inner_call, what_is_left_when_a_batch_runs_out_of_time])
def test_a_call_that_goes_on_without_an_answer_has_lost_it(application, metrics):
    asyncio.run(pw.watch("step")(application)())
    assert metrics.outcomes(understood="false") == {"timeout": 1}


def test_a_request_that_is_stuck_beside_busy_ones_lost_no_race(metrics):
    asyncio.run(pw.watch("step")(a_deadline_on_a_busy_batch)())
    assert metrics.outcomes(understood="false") == {"timeout": 2}


def test_a_loser_that_learns_of_its_cancellation_after_the_call_is_no_answer(metrics):
    async def serve():
        await pw.watch("step", key="items")(a_hedge_whose_loser_is_not_waited_for)()
        await asyncio.sleep(0.1)

    asyncio.run(serve())
    pw.flush()
    assert metrics.outcomes() == {"ok": 1}


def test_a_deadline_on_one_part_of_a_stream(metrics):
    async def parts():
        await asyncio.sleep(NEVER)
        yield b""

    async def listen():
        extensions = {"reply": httpx.Response(200, content=parts()), "wait": lambda: asyncio.sleep(0)}
        async with async_client.stream("POST", URL, json=body("hi"), extensions=extensions) as response:
            await within(0.01, anext(response.aiter_bytes()))

    asyncio.run(listen())
    pw.flush()
    assert metrics.outcomes() == {"timeout": 1}


@pytest.mark.skipif(not hasattr(asyncio, "timeout"), reason="needs Python 3.11")
def test_a_timeout_block_is_a_deadline_too(metrics):
    async def sample(after):
        with suppress(TimeoutError):
            async with asyncio.timeout(0.02):
                await ask_async(GOOD, after=after)

    @pw.watch("step", key="items")
    async def samples():
        await asyncio.gather(sample(0), sample(NEVER))

    asyncio.run(samples())
    assert metrics.outcomes() == {"ok": 1, "timeout": 1}


def test_a_whole_call_that_is_cancelled_has_no_answer(metrics):
    asyncio.run(within(0.01, pw.watch("step")(ask_async)(GOOD, after=NEVER)))
    pw.flush()
    assert (metrics.outcomes(), metrics.results()) == ({}, {"cancelled": 1})
