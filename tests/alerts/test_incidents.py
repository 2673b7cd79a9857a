"""Each incident acted out for two hours at ten calls a minute, beside a healthy twin that must fire nothing."""

import asyncio
import json
from contextlib import suppress

import httpx
import pytest
from pydantic import BaseModel
from support.answers import CUT, EMPTY, GOOD, INVALID, PROSE, Item, chat, read
from support.timeline import Timeline, firing

import parsewatch as pw

PAGED = ["UnreadableAnswers", "AnswerLost"]
INCIDENTS = []


def incident(*fired, then=None):
    """`then`: PromQL and its value at the end, for what the alert's name does not tell."""
    return lambda act: INCIDENTS.append(pytest.param(act, fired, then, id=act.__name__)) or act


@incident(*PAGED)
def retry_wrapper_swallows(sick, number):
    @pw.watch("extract", retrying=True)
    def extract():
        for _ in range(3):
            try:
                return read(json.loads(CUT if sick else GOOD)).items
            except ValueError as error:
                pw.swallowed(error)
        return []

    extract()


@incident("LowYield", then=(firing("LowYield", reason="unexplained_empty"), 1))
def retry_wrapper_swallows_under_a_bare_watch(sick, number):
    @pw.watch
    def extract():
        for _ in range(3):
            with suppress(ValueError):
                return json.loads(CUT if sick else GOOD)["items"]
        return []

    extract()


@incident("SpeakRateOff", then=("step:parsewatch_speak:ratio", 1))
def the_string_false_is_taken_as_true(sick, number):
    class Verdict(pw.ModelOutput):
        answered: bool

    text = json.dumps({"answered": "true" if number % 4 == 0 else "false"})
    with pw.watch("review", expect_speak=(0.1, 0.5)):
        pw.spoke(bool(pw.read(text).value["answered"]) if sick else pw.read(text, Verdict).value.answered)


class Strict(BaseModel):
    summary: str


class Forgiving(pw.ModelOutput):
    summary: str


@incident(*PAGED, then=('max_over_time(series:parsewatch_counts:current{field="summary"}[1h])', 6))
def a_null_discards_six_of_six(sick, number):
    if 1100 <= number < 1106:
        with pw.watch("summarise"):
            pw.read('{"summary": null}', Strict if sick else Forgiving)


@incident("DeadRules", then=("count(rule:parsewatch_rule_match:ratio == 0)", 68))
def most_rules_never_match(sick, number):
    pw.rules({f"rule-{rule}": rule == number % (11 if sick else 79) for rule in range(79)}, step="paths")


@incident("FlatDistances", then=("step:parsewatch_distance_spread:median1h < bool 0.1", 1))
def distances_are_flat(sick, number):
    pw.distances([1.0 + rank * (0.003 if sick else 0.03) for rank in range(20)], metric="l2", step="retrieve")


@incident("EntriesDropped", then=(firing("EntriesDropped", stage="filter"), 1))
def a_filter_drops_a_third(sick, number):
    pw.kept("filter", 30, 20 if sick else 29, expect=(0.9, 1), step="index")


@incident("EntriesDropped", then=(firing("EntriesDropped", stage="input"), 1))
def an_input_cap_drops_most_of_a_document(sick, number):
    document = "x" * (40_000 if sick else 6_000)
    pw.kept("input", document, document[:8000], expect=(0.95, 1), step="summarise")


@incident("EntriesDropped", then=(firing("EntriesDropped", stage="scorer"), 1))
def the_scorer_rejects_everything(sick, number):
    with pw.watch("extract"):
        items = read(GOOD).items
        pw.kept("scorer", items, [] if sick else items[:1])


@incident("NothingKept", "EntriesDropped", then=(firing("EntriesDropped", stage="validation"), 1))
def validation_rejects_everything(sick, number):
    with pw.watch("extract"):
        items = read(INVALID if sick else GOOD).items
        pw.kept("scorer", items, items[:1])


@incident("RawValueShown")
def a_repr_reaches_the_screen(sick, number):
    pw.display(str({"risk_name": "Late delivery"}) if sick else "Late delivery", step="report")


@incident(*PAGED, then=('step:parsewatch_counts:recent{outcome="truncated"} / on () step:parsewatch_answers:recent', 1))
def answers_are_cut_at_the_cap(sick, number):
    with pw.watch("extract"):
        read(chat(CUT, "length") if sick else chat(GOOD))


async def ask(sick):
    await asyncio.sleep(60 if sick else 0)
    return GOOD


def deadline(sick):
    return 0.0005 if sick else 60


@incident(*PAGED, then=('step:parsewatch_counts:recent{outcome="timeout"} / on () step:parsewatch_answers:recent', 1))
def a_deadline_inside_expires(sick, number):
    @pw.watch("extract")
    async def extract():
        return read(await asyncio.wait_for(ask(sick), deadline(sick))).items

    with suppress(asyncio.TimeoutError):
        asyncio.run(extract())


@incident("CallsCancelled")
def a_deadline_outside_expires(sick, number):
    @pw.watch("extract")
    async def extract():
        return read(await ask(sick)).items

    with suppress(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(extract(), deadline(sick)))


@incident(
    "RetryAmplification",
    then=('step:parsewatch_counts:recent{counter="requests"} / on () step:parsewatch_calls:recent', 9),
)
def three_retries_inside_three(sick, number):
    statuses = iter([500] * (8 if sick else number % 2) + [200])
    transport = httpx.MockTransport(lambda request: httpx.Response(next(statuses), json=chat(GOOD)))
    with pw.instrument(httpx.Client(transport=transport)) as client, pw.watch("extract", key="items", item=Item):
        any(client.post("http://127.0.0.1/v1/chat/completions").is_success for _ in range(3) for _ in range(3))


@incident("FailingOnSuccess")
def the_caller_raises_on_every_answer(sick, number):
    with suppress(AttributeError), pw.watch("extract"):
        getattr(read(GOOD).items[0], "quantity" if sick else "qty")


@incident("LowYield", then=(firing("LowYield", reason="empty_results_jumped"), 1))
def empty_results_jump(sick, number):
    with pw.watch("extract"):
        read(EMPTY if (sick and number > 750) or number % 5 == 0 else GOOD)


@incident("RetryAmplification", then=(firing("RetryAmplification", reason="many_retries"), 1))
def most_answers_need_a_retry(sick, number):
    with pw.watch("extract", retrying=True):
        for text in [PROSE] * (sick or number % 10 == 0) + [GOOD]:
            read(text)


@incident("CountsIncomplete", then=(firing("CountsIncomplete", reason="bad_input"), 1))
def a_signal_gets_bad_input(sick, number):
    pw.spoke("false" if sick else False, step="review")


@pytest.mark.parametrize(("act", "fired", "then"), INCIDENTS)
def test_the_incident_fires_exactly_its_alerts(tmp_path, act, fired, then):
    Timeline(tmp_path).steady(lambda number: act(True, number)).check(fired, *([(120, *then)] if then else []))


@pytest.mark.parametrize(("act", "fired", "then"), INCIDENTS)
def test_the_healthy_twin_fires_nothing(tmp_path, act, fired, then):
    Timeline(tmp_path).steady(lambda number: act(False, number)).check([])


@pytest.mark.parametrize(("yields", "low"), [([5, 5, 1, 5, 1], 2), ([5, 4, 5, 9, 5], None)])
def test_two_of_five_instances_yield_a_fifth(tmp_path, yields, low):
    timeline = Timeline(tmp_path, 40)
    for instance, items in enumerate(yields):
        extract = pw.watch("extract")(
            lambda number, items=items: read({"items": [{"name": "a", "qty": 1}] * items}).items
        )
        timeline.steady(extract, 2, instance=instance)
    timeline.check(["LowYield"] if low else [], (40, firing("LowYield", reason="below_siblings"), low))
