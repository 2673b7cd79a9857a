"""When the pages and the tickets on lost answers come, what they say, and when they must not come."""

import random
from contextlib import ExitStack

import pytest
from support.answers import CUT, GOOD, INVALID, PROSE, chat, read
from support.promtool import ON_LOSSES
from support.timeline import Timeline, firing, side_by_side
from support.traffic import answer, batch

import parsewatch as pw

PAGE = firing("UnreadableAnswers")


def incident(tmp_path, per_minute, text_of, length, minutes, healthy_until, alert="UnreadableAnswers", **options):
    """2% are lost before and after it."""

    def call(number):
        is_during = healthy_until <= number / per_minute < healthy_until + length
        answer(text_of(number) if is_during else PROSE if number % 50 == 25 else GOOD)

    return Timeline(tmp_path, healthy_until + minutes, alert).steady(call, per_minute, **options)


@pytest.mark.parametrize(
    ("alert", "text", "cases"),
    [
        ("UnreadableAnswers", CUT, [(100, 1, 5, 41), (100, 1, 5, 44), (1000, 1, 5, 42), (3000, 2, 6, 41)]),
        ("NothingKept", INVALID, [(100, 1, 5, 41), (3000, 2, 6, 43)]),
    ],
    ids=["unreadable", "nothing kept"],
)
def test_an_outage_pages_once_and_soon_and_the_page_ends_with_it(tmp_path, alert, text, cases):
    def outage(per_hour, every, within, begins):
        return incident(tmp_path, per_hour / 60, lambda n: GOOD if n % every else text, 20, 70, begins, alert)

    for (*_, within, begins), result in side_by_side({case: outage(*case) for case in cases}).items():
        page = result.fired[alert]
        # What happens in a minute is scraped at its start.
        began, fixed = begins - 1, begins + 19
        assert (page.times, page.first - began <= within, fixed <= page.last < fixed + 35) == (1, True, True), page


def test_the_page_for_a_short_outage_in_thin_traffic_ends_with_it(tmp_path):
    page = incident(tmp_path, 100 / 60, lambda n: CUT, 7, 45, 20).run().fired["UnreadableAnswers"]
    assert (page.times, page.last < 26 + 35) == (1, True), page


def test_the_page_says_how_many_and_why_and_what_to_do(tmp_path):
    def call(number):
        is_new = number >= 200 and number % 10 < 8
        reply = chat(PROSE) if number % 10 == 0 else chat(CUT, "length")
        answer(reply if is_new else chat(GOOD), step='say "a&b"', prompt_version="v2" if is_new else "v1")

    (page,) = (
        Timeline(tmp_path, 26, "UnreadableAnswers")
        .steady(call, namespace="prod")
        .run(texts=[(26, "UnreadableAnswers")])
        .alerts
    )
    assert page == {
        "alertname": "ParsewatchUnreadableAnswers",
        "severity": "critical",
        "job": "app",
        "namespace": "prod",
        "step": 'say "a&b"',
        "summary": """Step say "a&b" cannot read its model's answers.""",
        "description": '40 of 50 answers of step say "a&b" were lost in the last 5m. '
        "Top causes: 35 truncated (model gpt-test, prompt v2); 5 no_json_found (model gpt-test, prompt v2). "
        "First: Raise the token cap or send less input.",
        "runbook_url": "alerts/runbooks/ParsewatchUnreadableAnswers.md",
        "dashboard_url": "http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now"
        "&var-namespace=prod&var-job=app&var-step=say+%22a%26b%22",
    }


def test_a_page_does_not_come_back_when_traffic_stops_after_the_fix(tmp_path):
    timeline = incident(tmp_path, 50, lambda n: CUT if n % 5 < 3 else GOOD, 15, 80, healthy_until=10, end=48)
    assert timeline.run().fired["UnreadableAnswers"].times == 1


@pytest.mark.parametrize("healthy_until", [1, 32])
def test_a_blip_of_a_minute_does_not_page(tmp_path, healthy_until):
    rates = 100, 300, 1000, 6000
    blips = {per_hour: incident(tmp_path, per_hour / 60, lambda n: CUT, 1, 12, healthy_until) for per_hour in rates}
    assert {per_hour: result.fired for per_hour, result in side_by_side(blips).items()} == {each: {} for each in rates}


def test_a_blip_does_not_page_for_a_stray_loss_or_a_quiet_minute_after_it(tmp_path):
    minutes = {10: (9, 9), 12: (1, 4), 13: (0, 0)}
    timeline = Timeline(tmp_path, 18, "UnreadableAnswers").process(
        lambda minute: batch(*minutes.get(minute, (0, 4)), minute)(minute)
    )
    assert "UnreadableAnswers" not in timeline.run().fired


def test_a_blip_in_which_calls_fail_fast_and_so_multiply_does_not_page(tmp_path):
    def act(minute):
        batch(200, 200, minute)(minute) if minute == 11 else batch(1, 50, minute)(minute)

    assert "UnreadableAnswers" not in Timeline(tmp_path, 22, "UnreadableAnswers").process(act).run().fired


@pytest.mark.parametrize(("per_minute", "length"), [(6, 1), (1, 6), (0.1, 60)])
def test_six_of_six_page_once(tmp_path, per_minute, length):
    timeline = Timeline(tmp_path, length + 20, "UnreadableAnswers").steady(
        lambda n: answer(CUT), per_minute, start=10, end=10 + length
    )
    result = timeline.run(texts=[(length + 20, "UnreadableAnswers")])
    assert result.fired["UnreadableAnswers"].times == 1
    assert result.alerts[0]["description"].startswith("6 of 6 answers of step extract were lost in the last ")


def test_a_steady_fifth_of_twenty_an_hour_pages_once(tmp_path):
    def steady(minutes, fails):
        timeline = Timeline(tmp_path, minutes, "UnreadableAnswers", every=2)
        return timeline.steady(lambda number: answer(CUT if fails(number) and number >= 30 else GOOD), 1 / 3)

    chance = random.Random(1)
    timelines = {300: steady(300, lambda number: number % 5 == 0), 480: steady(480, lambda _: chance.random() < 0.2)}
    for minutes, result in side_by_side(timelines).items():
        page = result.fired["UnreadableAnswers"]
        assert (page.times, page.last) == (1, minutes)


def test_a_steady_loss_keeps_its_page_through_a_lucky_half_hour(tmp_path):
    def call(number):
        is_lucky = 200 <= number < 260 and number != 230
        answer(CUT if number % 4 == 2 and not is_lucky else GOOD)

    page = Timeline(tmp_path, 190, "UnreadableAnswers").steady(call, 100 / 60).run().fired["UnreadableAnswers"]
    assert (page.times, page.last) == (1, 190)


def test_a_loss_just_over_the_objective_is_a_ticket(tmp_path):
    result = (
        Timeline(tmp_path, 91, "AnswerLost", "UnreadableAnswers")
        .steady(lambda n: answer(CUT if n % 18 == 17 else GOOD), 18)
        .run(texts=[(91, "AnswerLost")])
    )
    assert {name: each.times for name, each in result.fired.items()} == {"AnswerLost": 1}
    assert result.alerts[0]["description"] == (
        "92 of 1656 answers of step extract were lost in the last 26h. "
        "Top causes: 92 unbalanced_json (model unknown). "
        "First: Check for a cut-off, and raise the token cap or turn on structured output."
    )


def test_a_nightly_jobs_ticket_stays_open_until_a_clean_run(tmp_path):
    timeline = (
        Timeline(tmp_path, 1470, "AnswerLost", "UnreadableAnswers", every=5)
        .process(batch(3, 3, 6), start=6, end=8)
        .process(batch(0, 3, 1446), start=1446, end=1448)
    )
    assert timeline.run().fired == {"AnswerLost": (1, 15, 1449)}


def test_the_declared_objective_decides(tmp_path):
    def losing(objective, losses):
        return Timeline(tmp_path, 39, *ON_LOSSES).steady(
            lambda number: answer(CUT if number % (1000 // losses) == 1 else GOOD, objective=objective), 25
        )

    expected = {
        (0.95, 1): {},
        (1, 1): {"AnswerLost": 1},
        (0.7, 200): {},
        (0.999, 20): {"AnswerLost": 1, "UnreadableAnswers": 1},
    }
    results = side_by_side({case: losing(*case) for case in expected})
    assert {case: result.times for case, result in results.items()} == expected


def canary(tmp_path, is_bad):
    def call(number):
        is_canary = number >= 600 and number % 10 == 0
        reply = chat(PROSE if is_bad(is_canary, number // 10) else GOOD)
        answer(reply, prompt_version="v2" if is_canary else "v1")

    return Timeline(tmp_path, 60, "BadVersion").steady(call, 20)


@pytest.mark.parametrize("tenths", [3, 10])
def test_a_bad_canary_gets_a_ticket_that_names_it(tmp_path, tenths):
    result = canary(tmp_path, lambda is_canary, n: is_canary and n % 10 < tenths).run(texts=[(59, "BadVersion")])
    (ticket,) = result.alerts
    assert (result.fired["BadVersion"].times, result.fired["BadVersion"].first < 30 + 30) == (1, True)
    assert (ticket["model"], ticket["prompt_version"], ticket["severity"]) == ("gpt-test", "v2", "warning")
    count = {3: 18, 10: 60}[tenths]
    assert ticket["description"] == (
        f"{count} of 60 answers of step extract from model gpt-test, prompt v2 were unreadable in the last 30m. "
        f"Top causes: {count} no_json_found. Its siblings do far better. First: roll it back."
    )


def test_trouble_that_all_versions_share_names_none(tmp_path):
    assert "BadVersion" not in canary(tmp_path, lambda is_canary, n: n >= 70 and n % 2).run().fired


def test_requests_that_bring_no_answer_are_no_version(tmp_path):
    def call(number):
        answer(chat(GOOD)) if number % 50 else pw.record("timeout", step="extract")

    Timeline(tmp_path, 40, *ON_LOSSES).steady(call, 50).check([])


def test_recovered_retries_do_not_page(tmp_path):
    Timeline(tmp_path, 40, *ON_LOSSES).steady(lambda n: answer(*([CUT] * (n % 5 == 0)), GOOD, retrying=True)).check([])


def test_a_retry_loop_that_never_ends_pages(tmp_path):
    with ExitStack() as forever:

        def call(number):
            number or forever.enter_context(pw.watch("extract", retrying=True))
            read(CUT)

        Timeline(tmp_path, 8, "UnreadableAnswers").steady(call).check(None, (2, PAGE, None), (6, PAGE, 1))


def test_entries_that_the_parser_loses_page_and_the_stage_is_named(tmp_path):
    def call(number):
        pw.watch("parse", answer_arg="text", key="items")(lambda text: [])(GOOD)

    (page,) = Timeline(tmp_path, 6, "NothingKept").steady(call, 2, start=2).run(texts=[(6, "NothingKept")]).alerts
    assert page["description"].startswith(
        "10 of 10 readable answers of step parse gave nothing in the last 5m. By stage: 10 at parser. First: "
    )


def test_a_batch_job_that_fails_the_same_way_twice_pages_twice(tmp_path):
    timeline = (
        Timeline(tmp_path, 210, "UnreadableAnswers")
        .process(batch(10, 40, 5), start=5, end=200)
        .process(batch(10, 40, 200), start=200)
    )
    assert timeline.run().fired["UnreadableAnswers"].times == 2
