"""When the pages come, and when they must not."""

import random
from contextlib import ExitStack

import pytest
from support.answers import CUT, EMPTY, GOOD, INVALID, read
from support.timeline import Timeline, firing

import parsewatch as pw

PAGE = firing("UnreadableAnswers")
PAGED = ["UnreadableAnswers", "AnswerLost"]


def answer(*texts, **options):
    with pw.watch("extract", **options):
        for text in texts:
            read(text)


def test_half_of_fifty_a_minute_pages_within_five_minutes_and_resolves(tmp_path):
    timeline = Timeline(tmp_path, 100).steady(lambda n: answer(CUT if 3000 <= n < 4000 and n % 2 else GOOD), 50)
    timeline.check(PAGED, (59, PAGE, None), (62, PAGE, 1), (80, PAGE, 1), (86, PAGE, None))


def test_six_of_six_from_a_new_process_page(tmp_path):
    Timeline(tmp_path, 12).steady(lambda n: answer(CUT), 1, start=3, end=9).check(PAGED, (8, PAGE, 1))


def test_a_process_that_is_scraped_once_pages(tmp_path):
    Timeline(tmp_path, 9).steady(lambda n: answer(CUT), 6, start=3, end=4).check(PAGED)


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_a_fifth_of_twenty_an_hour_pages_without_flapping(tmp_path, seed):
    chance = random.Random(seed)

    def call(number):
        fails = number % 5 == 0 if seed is None else chance.random() < 0.2
        answer(CUT if number >= 60 and fails else GOOD)

    ever = f"count_over_time({PAGE}[1d])"
    since_first = f"(time() - min_over_time(timestamp({PAGE})[1d:1m])) / 60 + 1"
    Timeline(tmp_path, 600).steady(call, 1 / 3).check(
        PAGED, (400, PAGE, 1), (600, f"sum({since_first}) - sum({ever})", 0)
    )


def test_a_loss_just_over_the_objective_pages_in_the_end(tmp_path):
    Timeline(tmp_path, 60).steady(lambda n: answer(CUT if n % 13 == 12 else GOOD), 50).check(PAGED)


def test_random_losses_within_the_objective_do_not_page(tmp_path):
    chance = random.Random(3)
    Timeline(tmp_path, 300).steady(lambda n: answer(CUT if chance.random() < 0.025 else GOOD)).check(["AnswerLost"])


@pytest.mark.parametrize(("objective", "fired"), [(0.7, ["AnswerLost"]), (0.999, PAGED), (1, PAGED)])
def test_the_declared_objective_decides(tmp_path, objective, fired):
    every = 5 if objective < 0.9 else 50
    Timeline(tmp_path, 40).steady(lambda n: answer(GOOD if n % every else CUT, objective=objective)).check(fired)


def test_one_among_thousands_warns_once(tmp_path):
    lost = firing("AnswerLost")
    timeline = Timeline(tmp_path, 50).steady(lambda n: answer(CUT if n == 0 else GOOD), 50)
    timeline.check(["AnswerLost"], (1, lost, 1), (20, lost, None))


def test_recovered_retries_do_not_page(tmp_path):
    Timeline(tmp_path, 60).steady(lambda n: answer(*([CUT] * (n % 5 == 0)), GOOD, retrying=True)).check([])


def test_a_retry_loop_that_never_ends_pages(tmp_path):
    with ExitStack() as forever:

        def call(number):
            number or forever.enter_context(pw.watch("extract", retrying=True))
            read(CUT)

        Timeline(tmp_path, 15).steady(call).check(PAGED, (2, PAGE, None), (4, PAGE, 1))


def test_cache_hits_do_not_lower_the_yield(tmp_path):
    def call(number):
        with pw.watch("extract", expect_items=2):
            pw.skip() if number % 2 else read(GOOD)

    Timeline(tmp_path, 30).steady(call).check([], (30, "instance:parsewatch_items_per_call:ratio1h", 2))


def test_entries_all_rejected_by_validation_page(tmp_path):
    timeline = Timeline(tmp_path, 100).steady(lambda n: answer(INVALID if n >= 600 else GOOD))
    timeline.check(["NothingKept", "EntriesDropped"], (64, firing("NothingKept"), 1))


def test_entries_all_lost_by_the_parser_page(tmp_path):
    def call(number):
        pw.watch("parse", answer_arg="text", key="items")(lambda text: [])(GOOD)

    Timeline(tmp_path, 30).steady(call, 1).check(["NothingKept", "EntriesDropped"])


def test_empty_results_idleness_restarts_and_missed_scrapes_fire_nothing(tmp_path):
    timeline = Timeline(tmp_path)
    timeline.steady(lambda n: answer(EMPTY), end=50, missed=range(20, 28)).steady(lambda n: answer(EMPTY), start=52)
    timeline.process(lambda minute: pw.watch("idle")(len), instance="b").check([])


def test_an_old_loss_is_not_news_after_a_missed_scrape_or_a_restart(tmp_path):
    timeline = Timeline(tmp_path).steady(lambda n: answer(CUT if n < 30 else GOOD), end=90, missed=range(60, 70))
    timeline.steady(lambda n: answer(GOOD), start=91).check(None, (120, "count_over_time(ALERTS[70m])", None))


@pytest.mark.parametrize("lingers", [False, True], ids=["scraped", "otlp"])
def test_counts_are_exact_across_restarts_and_gaps(tmp_path, lingers):
    timeline = Timeline(tmp_path, 40)
    timeline.steady(lambda n: read(GOOD, model_name="old"), end=10, missed=(4, 5))
    timeline.steady(lambda n: read(GOOD, model_name="new"), start=10, end=11)
    timeline.steady(lambda n: read(GOOD, model_name="new"), start=11, end=20, lingers=lingers)
    timeline.check([], (40, 'step:parsewatch_answers:sum{window="slow"}', 200))


def batch(failures, of, at, **options):
    return lambda minute: minute == at and [answer(CUT if n < failures else GOOD, **options) for n in range(of)]


def test_three_failures_last_night_and_three_tonight_notify_twice(tmp_path):
    lost = firing("AnswerLost")
    timeline = (
        Timeline(tmp_path, 300).process(batch(3, 200, 5), start=5, end=250).process(batch(3, 200, 250), start=250)
    )
    timeline.check(["AnswerLost"], (6, lost, 1), (249, lost, None), (251, lost, 1), (300, lost, None))


def test_a_batch_job_that_fails_the_same_way_twice_pages_twice(tmp_path):
    timeline = (
        Timeline(tmp_path, 260).process(batch(10, 40, 5), start=5, end=250).process(batch(10, 40, 250), start=250)
    )
    timeline.check(PAGED, (6, PAGE, 1), (249, PAGE, None), (251, PAGE, 1))


def test_a_job_that_stops_reporting_goes_silent(tmp_path):
    silent = firing("StepSilent")
    timeline = Timeline(tmp_path, 90).process(batch(0, 5, 5, max_silence=3600), start=5, end=6)
    timeline.check(["StepSilent"], (64, silent, None), (67, silent, 1))


def test_a_step_that_is_never_called_goes_silent(tmp_path):
    Timeline(tmp_path, 15).process(lambda minute: pw.watch("nightly", max_silence=600)(len)).check(["StepSilent"])


def test_two_low_yield_shards_of_five(tmp_path):
    timeline = Timeline(tmp_path, 30)
    for shard, items in enumerate([5, 1, 5, 1, 5]):
        extract = pw.watch("extract")(lambda items=items: [0] * items)
        timeline.process(lambda minute, f=extract: minute == 2 and [f() for _ in range(12)], instance=shard, start=2)
    timeline.check(["LowYield"], (20, firing("LowYield"), 2), (20, firing("LowYield", instance=3), 1))


def test_the_understood_ratio_leaves_unknown_answers_out(tmp_path):
    def call(number):
        pw.record(["ok", "ok", "truncated", "unverified", "ok"][number % 5], step="mixed")
        pw.record("unverified" if number % 10 else "timeout", step="bare")
        pw.record("timeout", step="down")

    ratio = 'step:parsewatch_understood:ratio{{step="{}"}}'.format
    Timeline(tmp_path, 5).steady(call).check(
        None, (5, ratio("mixed"), 0.75), (5, ratio("bare"), None), (5, ratio("down"), 0)
    )
