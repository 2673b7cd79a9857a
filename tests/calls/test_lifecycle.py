"""Every kind of function and block goes through the same lifecycle, and is not changed by it."""

import asyncio
import contextvars
import functools
import gc
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support.answers import CUT, GOOD, read
from support.processes import finish, script

import parsewatch as pw


def function(body):
    return pw.watch("step")(lambda: body())()


def coroutine(body):
    @pw.watch("step")
    async def run():
        await asyncio.sleep(0)
        return body()

    return asyncio.run(run())


def hidden_coroutine(body):
    async def run():
        return body()

    return asyncio.run(pw.watch("step")(lambda: run())())


def generator(body):
    @pw.watch("step")
    def run():
        yield body()

    return [*run()][-1]


def async_generator(body):
    @pw.watch("step")
    async def run():
        yield body()

    async def consume():
        return [each async for each in run()][-1]

    return asyncio.run(consume())


def block(body):
    with pw.watch("step"):
        return body()


def async_block(body):
    async def run():
        async with pw.watch("step"):
            return body()

    return asyncio.run(run())


every_kind = pytest.mark.parametrize(
    "watched", [function, coroutine, hidden_coroutine, generator, async_generator, block, async_block]
)


@every_kind
def test_the_value_comes_back_and_the_call_is_counted(watched, metrics, capsys):
    value = object()
    assert watched(lambda: read(GOOD) and read(CUT) and value) is value
    assert metrics.outcomes(step="step") == {"ok": 1, "unbalanced_json": 1}
    assert metrics.results() == {"degraded": 1}
    assert metrics.total("call_duration_seconds_count") == 1
    assert (pw.current(), capsys.readouterr().out, metrics.problems()) == (None, "", set())


@every_kind
def test_the_same_exception_comes_out(watched, metrics):
    error = TimeoutError("slow")

    def fail():
        raise error

    with pytest.raises(TimeoutError) as caught:
        watched(fail)
    assert caught.value is error
    assert (vars(error), error.__context__) == ({}, None)
    assert (metrics.outcomes(), metrics.results()) == ({"timeout": 1}, {"raised": 1})


@pw.watch
def documented(text: str, *, limit: int = 3) -> list[str]:
    """Docs."""
    return [text]


class Parser:
    @pw.watch(answer_arg="text", key="items")
    def method(self, text):
        return [1, 2]

    @pw.watch
    @classmethod
    def of_class(cls):
        return cls

    @pw.watch()
    @staticmethod
    def static():
        return 1


def test_signature_name_and_pickling_are_kept(metrics):
    assert str(inspect.signature(documented)) == "(text: str, *, limit: int = 3) -> list[str]"
    assert documented.__doc__ == "Docs."
    assert pickle.loads(pickle.dumps(documented)) is documented
    assert (Parser().method(GOOD), Parser.of_class(), Parser().static()) == ([1, 2], Parser, 1)
    assert pw.watch(functools.partial(max, 1))(2) == 2
    steps = {f"{__name__}.Parser.{name}" for name in ("method", "of_class", "static")}
    assert set(metrics.by("calls_total", "step")) == {*steps, "builtins.max"}


def test_known_series_start_at_zero(metrics):
    pw.watch("fresh")(len)
    assert {sample.labels["outcome"] for sample in metrics.samples("answers_total")} == set(pw.Outcome)
    assert {sample.labels["result"] for sample in metrics.samples("calls_total")} == set(pw.Result)
    assert [sample.value for sample in metrics.samples("unreadable_answers_total")] == [0, 0]


def test_a_generator_is_current_only_while_it_runs(metrics):
    @pw.watch("outer")
    def talk():
        with pw.watch("inner"):
            try:
                heard = yield pw.current().step
                yield heard
            except KeyError:
                yield pw.current().step
        return "done"

    generator = talk()
    assert (next(generator), pw.current()) == ("inner", None)
    assert (generator.send("hello"), generator.throw(KeyError())) == ("hello", "inner")
    with pytest.raises(StopIteration, match="done"):
        next(generator)
    assert metrics.total("items_total", step="outer") == 3


def test_leaving_early_is_a_cancellation_and_no_failure(metrics):
    cleaned = []

    @pw.watch("step")
    async def numbers():
        try:
            yield 1
            yield 2
        finally:
            await asyncio.sleep(0)
            cleaned.append(pw.current().step)

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: cleaned.append(context))
        await anext(abandoned := numbers())
        task = asyncio.create_task(pw.watch("step")(asyncio.sleep)(60))
        await asyncio.sleep(0)
        task.cancel()
        return abandoned

    asyncio.run(main())
    generator = pw.watch("step")(lambda: (yield))()
    next(generator)
    generator.close()
    assert (cleaned, metrics.results(), metrics.outcomes()) == (["step"], {"cancelled": 3}, {})


def test_a_watched_generator_works_as_a_context_manager():
    @contextmanager
    @pw.watch
    def swallowing():
        try:
            yield
        except KeyError:
            return

    with swallowing():
        raise KeyError
    with pytest.raises(ValueError, match="mine"), swallowing():
        raise ValueError("mine")


def test_tasks_inherit_the_call_and_bind_carries_it_to_threads(metrics):
    async def main():
        async with pw.watch("fan_out") as call:
            assert pw.current() is call
            await asyncio.gather(*(asyncio.to_thread(read, GOOD) for _ in range(3)))
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(call.bind(read), [GOOD] * 20 + [CUT]))
        return call.receipt

    receipt = asyncio.run(main())
    assert (receipt.result, len(receipt.answers)) == ("degraded", 24)
    assert metrics.by("answers_total", "step") == {"fan_out": 24}


def test_a_bound_coroutine_can_be_closed_from_another_context():
    with pw.watch("step") as call:
        abandoned = call.bind(asyncio.sleep)(0)
        contextvars.copy_context().run(abandoned.send, None)
    abandoned.close()
    assert pw.current() is None


def test_one_watch_serves_many_tasks_at_once(metrics):
    shared = pw.watch("step")

    async def work(number):
        async with shared:
            await asyncio.sleep(0.001 * (number % 3))
            read(CUT if number % 2 else GOOD)

    async def main():
        await asyncio.gather(*map(work, range(10)))

    asyncio.run(main())
    assert metrics.results() == {"clean": 5, "swallowed": 5}


def test_generators_that_the_collector_closes_do_not_crash_the_interpreter(tmp_path):
    source = """
    import gc, random, parsewatch as pw
    numbers, other = pw.watch("numbers")(lambda: (yield 1)), pw.watch("other")(len)
    random.seed(1)
    for _ in range(30_000):
        cycle = [numbers(), *([] for _ in range(random.randrange(9)))]
        cycle += [next(cycle[0]), cycle]
        with pw.watch("outer"):
            other("")
    print("survived")
    """
    assert finish(script(tmp_path, source)).stdout == "survived\n"


def test_a_task_that_starts_its_successor_keeps_no_chain_of_calls():
    @pw.watch
    async def poll(left, done):
        if left:
            tasks[0] = asyncio.create_task(poll(left - 1, done))
            await asyncio.sleep(0)
        else:
            done.set_result(sum(type(each).__name__ == "CallState" for each in gc.get_objects()))

    async def main():
        gc.collect()
        before = sum(type(each).__name__ == "CallState" for each in gc.get_objects())
        await poll(500, done := asyncio.Future())
        return await done - before

    tasks = [None]
    assert asyncio.run(main()) < 10


def test_a_cache_can_still_be_cleared():
    cached = pw.watch(functools.cache(list))
    first = cached()
    cached.cache_clear()
    assert cached() is not first


def test_a_returned_iterator_is_not_consumed():
    assert list(pw.watch(count=lambda found: len(list(found)))(lambda: iter([1, 2]))()) == [1, 2]
    assert pw.watch(answer_arg="lines")(lambda lines: list(lines))(iter([GOOD])) == [GOOD]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": ""}, "the step is a name"),
        ({"answer_arg": "txt"}, r"pass one of \['text'\]"),
        ({"objective": 95}, "such as 0.99"),
        ({"expect_speak": (0.5, 0.1)}, "lowest and highest"),
        ({"expect_items": -1}, "fewest items"),
        ({"max_attempts": 0}, "at least 1"),
        ({"max_silence": "1h"}, "seconds or a timedelta"),
        ({"count": 3}, "takes a function"),
        ({"spoke": True}, "takes a function"),
        ({"retrying": 3}, "True or False"),
    ],
)
def test_a_wrong_option_raises_where_it_is_written(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pw.watch(**options)(lambda text: text)


def test_a_block_refuses_options_that_need_a_function():
    with pytest.raises(TypeError, match="need a function"), pw.watch("step", answer_arg="text"):
        pass
