"""Each incident acted out for an hour at ten calls a minute, beside a healthy twin that must fire nothing."""

import asyncio
import json
from contextlib import suppress
from functools import partial

import httpx
import pytest
from pydantic import BaseModel
from support import wire
from support.answers import CUT, EMPTY, GOOD, INVALID, PROSE, Item, chat, read
from support.timeline import Timeline, counted, firing, side_by_side
from support.traffic import batch

import parsewatch as pw

PAGED = ["UnreadableAnswers", "AnswerLost"]
INCIDENTS = []


def incident(*fired, then=None):
    """`then`: PromQL and its value at the end. The docstring is what one of the alerts says."""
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
    """100% of the calls of step bare return nothing, and no answer was seen that explains it."""

    @pw.watch("bare")
    def extract():
        for _ in range(3):
            with suppress(ValueError):
                return json.loads(CUT if sick else GOOD)["items"]
        return []

    extract()


@incident("LowYield", then=(firing("LowYield", reason="unexplained_empty"), 1))
def a_parser_under_a_bare_watch_misses_a_renamed_key(sick, number):
    """100% of the calls of step parse return nothing, and no answer was seen that explains it."""
    text = pw.watch("ask", parse=str)(wire.ask)(GOOD.replace("items", "things") if sick else GOOD)
    pw.watch("parse")(lambda text: json.loads(text).get("items", []))(text)


@incident("SpeakRateOff", then=("step:parsewatch_speak:ratio", 1))
def the_string_false_is_taken_as_true(sick, number):
    """Step review speaks in 100% of its decisions, outside its expect_speak band."""

    class Verdict(pw.ModelOutput):
        answered: bool

    text = json.dumps({"answered": "true" if number % 4 == 0 else "false"})
    with pw.watch("review", expect_speak=(0.1, 0.5)):
        pw.spoke(bool(pw.read(text).value["answered"]) if sick else pw.read(text, Verdict).value.answered)


class Strict(BaseModel):
    summary: str


class Forgiving(pw.ModelOutput):
    summary: str


@incident(*PAGED, then=(counted("field_errors", field="summary"), 6))
def a_null_discards_six_of_six(sick, number):
    if 400 <= number < 490 and number % 15 == 0:
        with pw.watch("summarise"):
            pw.read('{"summary": null}', Strict if sick else Forgiving)


@incident("DeadRules", then=("count by (job) (rule:parsewatch_rule_match:ratio == 0)", 68))
def most_rules_never_match(sick, number):
    """86.08% of the rules of step paths were tried at least 500 times and never matched."""
    pw.rules({f"rule-{rule}": rule == number % (11 if sick else 79) for rule in range(79)}, step="paths")


@incident("FlatDistances", then=("step:parsewatch_distance_spread:median1h < bool 0.1", 1))
def distances_are_flat(sick, number):
    """In 100% of the queries of step retrieve, the tenth result is almost as near as the first."""
    pw.distances([1.0 + rank * (0.003 if sick else 0.03) for rank in range(20)], metric="l2", step="retrieve")


@incident("EntriesDropped", then=(firing("EntriesDropped", stage="filter"), 1))
def a_filter_drops_a_third(sick, number):
    """Stage filter of step index drops 33.33% of its input."""
    pw.kept("filter", 30, 20 if sick else 29, expect=(0.9, 1), step="index")


@incident("EntriesDropped", then=(firing("EntriesDropped", stage="input"), 1))
def an_input_cap_drops_most_of_a_document(sick, number):
    """Stage input of step summarise drops 80% of its input."""
    document = "x" * (40_000 if sick else 6_000)
    pw.kept("input", document, document[:8000], expect=(0.95, 1), step="summarise")


@incident("EntriesDropped", then=(firing("EntriesDropped", stage="scorer"), 1))
def the_scorer_rejects_everything(sick, number):
    """Stage scorer of step extract drops 100% of its input."""
    with pw.watch("extract"):
        items = read(GOOD).items
        pw.kept("scorer", items, [] if sick else items[:1])


@incident("NothingKept", "EntriesDropped", then=(firing("EntriesDropped", stage="validation"), 1))
def validation_rejects_everything(sick, number):
    """Stage validation of step extract drops 100% of its input."""
    with pw.watch("extract"):
        items = read(INVALID if sick else GOOD).items
        pw.kept("scorer", items, items[:1])


@incident("RawValueShown")
def a_repr_reaches_the_screen(sick, number):
    """In the last day, display() in step report had to clean 610 value(s)."""
    pw.display(str({"risk_name": "Late delivery"}) if sick else "Late delivery", step="report")


@incident(*PAGED, then=(counted(window="5m", outcome="truncated"), 50))
def answers_are_cut_at_the_cap(sick, number):
    with pw.watch("extract"):
        read(chat(CUT, "length") if sick else chat(GOOD))


async def ask(sick):
    await asyncio.sleep(60 if sick else 0)
    return GOOD


def deadline(sick):
    return 0.0005 if sick else 60


@incident(*PAGED, then=(counted(window="5m", outcome="timeout"), 50))
def a_deadline_inside_expires(sick, number):
    @pw.watch("extract")
    async def extract():
        return read(await asyncio.wait_for(ask(sick), deadline(sick))).items

    with suppress(asyncio.TimeoutError):
        asyncio.run(extract())


@incident("CallsCancelled")
def a_deadline_outside_expires(sick, number):
    """100% of the calls of step extract are cancelled."""

    @pw.watch("extract")
    async def extract():
        return read(await ask(sick)).items

    with suppress(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(extract(), deadline(sick)))


@incident(
    "RetryAmplification",
    then=(counted("requests", "5m"), 450),
)
def three_retries_inside_three(sick, number):
    """100% of the calls of step extract take more attempts than max_attempts allows."""
    statuses = iter([500] * (8 if sick else number % 2) + [200])
    transport = httpx.MockTransport(lambda request: httpx.Response(next(statuses), json=chat(GOOD)))
    with pw.instrument(httpx.Client(transport=transport)) as client, pw.watch("extract", key="items", item=Item):
        any(client.post("http://127.0.0.1/v1/chat/completions").is_success for _ in range(3) for _ in range(3))


@incident("FailingOnSuccess")
def the_caller_raises_on_every_answer(sick, number):
    """100% of the calls of step extract raise after an understood answer."""
    with suppress(AttributeError), pw.watch("extract"):
        getattr(read(GOOD).items[0], "quantity" if sick else "qty")


@incident("LowYield", then=(firing("LowYield", reason="empty_results_jumped"), 1))
def empty_results_jump(sick, number):
    """% of the results of step extract are empty, far more than over the last day."""
    with pw.watch("extract"):
        read(EMPTY if (sick and number > 300) or number % 5 == 0 else GOOD)


@incident("RetryAmplification", then=(firing("RetryAmplification", reason="many_retries"), 1))
def most_answers_need_a_retry(sick, number):
    """50% of the answers of step extract were unreadable and needed a retry."""
    with pw.watch("extract", retrying=True):
        for text in [PROSE] * (sick or number % 10 == 0) + [GOOD]:
            read(text)


@incident("CountsIncomplete", then=(firing("CountsIncomplete", reason="bad_input"), 1))
def a_signal_gets_bad_input(sick, number):
    """parsewatch dropped something (bad_input) at or after 1970-01-01 01:00:00.5 +0000 UTC."""
    pw.spoke("false" if sick else False, step="review")


def acted_out(directory, sick):
    timelines = {}
    for act, fired, then in (each.values for each in INCIDENTS):
        timeline = Timeline(directory, 60, every=5).steady(partial(act, sick))
        timelines[act] = timeline.ask(*([(60, then[0])] if then else []), texts=[(60, name) for name in fired])
    return side_by_side(timelines)


@pytest.fixture(scope="module")
def incidents(tmp_path_factory):
    return acted_out(tmp_path_factory.mktemp("incidents"), True)


@pytest.mark.xdist_group("incidents")
@pytest.mark.parametrize(("act", "fired", "then"), INCIDENTS)
def test_the_incident_fires_exactly_its_alerts(incidents, act, fired, then):
    result = incidents[act]
    assert result.times == dict.fromkeys(fired, 1)
    assert result.values == pytest.approx([then[1]] if then else [])
    assert (act.__doc__ or "") in " ".join(each["description"] for each in result.alerts)


def test_the_healthy_twins_fire_nothing(tmp_path):
    fired = [(act.__name__, result.fired) for act, result in acted_out(tmp_path, False).items()]
    assert fired == [(each.id, {}) for each in INCIDENTS]


@pytest.mark.parametrize(("yields", "low"), [([5, 5, 1, 5, 1], 2), ([5, 4, 5, 9, 5], None)])
def test_two_of_five_instances_yield_a_fifth(tmp_path, yields, low):
    timeline = Timeline(tmp_path, 40, every=5)
    for instance, items in enumerate(yields):
        extract = pw.watch("extract")(
            lambda number, items=items: read({"items": [{"name": "a", "qty": 1}] * items}).items
        )
        timeline.steady(extract, 2, instance=instance)
    timeline.check(["LowYield"] if low else [], (40, firing("LowYield", reason="below_siblings"), low))


def test_a_stage_that_keeps_too_much_and_an_agent_that_falls_silent(tmp_path):
    def call(number):
        with pw.watch("review", expect_speak=(0.2, 0.5)):
            pw.spoke(False), pw.kept("filter", 10, 10, expect=(0.2, 0.6))

    result = Timeline(tmp_path, 20, every=5).steady(call).run(texts=[(20, "EntriesDropped"), (20, "SpeakRateOff")])
    assert [each["description"] for each in result.alerts] == [
        "Stage filter of step review keeps 100% of its input, more than it declares.",
        "Step review stays silent in 100% of its decisions, outside its expect_speak band.",
    ]


@pytest.mark.parametrize(("is_cached", "fired"), [(True, []), (False, ["LowYield"])])
def test_empty_calls_lower_the_yield_and_cache_hits_do_not(tmp_path, is_cached, fired):
    def call(number):
        with pw.watch("extract", expect_items=2):
            read(GOOD) if number % 2 == 0 else pw.skip() if is_cached else read(EMPTY)

    Timeline(tmp_path, 30, every=5).steady(call).check(
        fired, (30, "instance:parsewatch_items_per_call:ratio1h", 1 + is_cached)
    )


def test_two_low_yield_shards_of_five(tmp_path):
    timeline = Timeline(tmp_path, 20, every=5)
    for shard, items in enumerate([5, 1, 5, 1, 5]):
        extract = pw.watch("extract")(lambda items=items: [0] * items)
        timeline.process(lambda minute, f=extract: minute == 2 and [f() for _ in range(12)], instance=shard, start=2)
    timeline.check(["LowYield"], (20, firing("LowYield"), 2), (20, firing("LowYield", instance=3), 1))


def test_one_burst_of_cancellations_fires_nothing(tmp_path):
    Timeline(tmp_path, 30, every=5).steady(
        lambda number: a_deadline_outside_expires(True, number), 50, start=3, end=4
    ).check([])


def test_a_job_that_stops_reporting_goes_silent(tmp_path):
    result = (
        Timeline(tmp_path, 70).process(batch(0, 5, 6, max_silence=3600), start=6, end=7).run(texts=[(70, "StepSilent")])
    )
    assert result.fired == {"StepSilent": (1, 67, 70)}
    assert result.alerts[0]["description"] == "Step extract has not finished a call for 1h 3m 59s."


def test_a_step_that_is_never_called_goes_silent(tmp_path):
    Timeline(tmp_path, 15).process(lambda minute: pw.watch("nightly", max_silence=600)(len)).check(["StepSilent"])


@pytest.mark.parametrize(("starts", "fired"), [([2, 1, 2, 1, 2], ["CountsIncomplete"]), ([1, 60, 120, 180, 240], [])])
def test_workers_that_answer_on_one_port_are_told_from_restarts(tmp_path, starts, fired):
    timeline = Timeline(tmp_path, 4)
    timeline.series['parsewatch_start_timestamp_seconds{job="app",instance="a"}'] = starts
    timeline.check(fired)


def test_counts_whose_start_time_is_dropped_by_relabelling_are_told(tmp_path):
    timeline = Timeline(tmp_path, 3).steady(lambda number: read(GOOD))
    del timeline.series['parsewatch_start_timestamp_seconds{job="app",instance="a"}']
    timeline.check(["CountsIncomplete"], (3, firing("CountsIncomplete", reason="unseen_time"), 1))
