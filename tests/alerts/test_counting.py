"""The recording rules neither invent nor lose a count, however processes come and go."""

import pytest
from support import promtool
from support.answers import CUT, EMPTY, GOOD, read
from support.promtool import ON_LOSSES
from support.timeline import Timeline, counted, firing, lost, side_by_side
from support.traffic import answer, batch

import parsewatch as pw

PAGE = firing("UnreadableAnswers")
# The most that the last five minutes ever held.
MOST_LOST = f"max_over_time({lost('5m')}[1h])"


@pytest.mark.parametrize("lingers", [False, True], ids=["scraped", "no staleness markers"])
def test_counts_are_exact_across_gaps_and_a_restart_at_any_minute(tmp_path, lingers):
    def restarted(at):
        timeline = Timeline(tmp_path, 46, "AnswerLost")
        timeline.steady(lambda n: read(GOOD, model_name="old" if n % 2 else "both"), end=at, missed=range(4, 13))
        timeline.steady(lambda n: read(GOOD, model_name="new" if n % 2 else "both"), start=at, end=35, lingers=lingers)
        return timeline.ask((46, counted()))

    results = side_by_side({at: restarted(at) for at in range(20, 25)})
    assert [(each.fired, each.values) for each in results.values()] == [({}, [350])] * 5


def test_a_restart_with_no_staleness_markers_does_not_bring_the_old_losses_back(tmp_path):
    timeline = Timeline(tmp_path, 41, "UnreadableAnswers").process(batch(500, 500, -1000), start=-1000, end=20)
    timeline.process(lambda minute: minute >= 22 and answer(GOOD), start=20, lingers=True)
    timeline.check([], (41, MOST_LOST, None), (41, counted(), 20))


def test_a_start_time_that_arrives_before_its_counters_brings_no_old_losses_back(tmp_path):
    timeline = Timeline(tmp_path, 41, "UnreadableAnswers").process(batch(500, 500, -1000), start=-1000, end=20)
    timeline.process(lambda minute: answer(GOOD), start=20, missed=[20], lingers=True)
    timeline.series['parsewatch_start_timestamp_seconds{job="app",instance="a"}'][20] = 1200.5
    timeline.check([], (41, MOST_LOST, None))


def test_forty_losses_after_a_restart_from_five_hundred_count_and_page(tmp_path):
    timeline = Timeline(tmp_path, 36, "UnreadableAnswers").process(batch(500, 500, -1000), start=-1000, end=21)
    timeline.process(batch(40, 40, 22), start=21).check(None, (36, lost(), 40), (25, PAGE, 1))


@pytest.mark.parametrize(("second", "pages"), [(22, 1), (13, None)], ids=["ten minutes apart", "one minute apart"])
def test_two_runs_under_one_name_that_lose_as_many_add_up(tmp_path, second, pages):
    timeline = Timeline(tmp_path, 36, "UnreadableAnswers").process(batch(10, 1000, 12), start=12, end=second)
    timeline.process(batch(10, 12, second), start=second)
    timeline.check(None, (36, lost(), 20), (36, counted(), 1012), (25, PAGE, pages))


@pytest.mark.parametrize("lingers", [False, True], ids=["scraped", "no staleness markers"])
def test_a_job_that_runs_every_minute_under_one_name_adds_up(tmp_path, lingers):
    timeline, runs = Timeline(tmp_path, 31, "AnswerLost"), range(3, 21)
    for minute in runs:
        is_last = minute == runs[-1]
        act = batch(minute % 3, 10 + minute % 7, minute)
        timeline.process(act, start=minute, end=None if is_last else minute + 1, lingers=lingers and is_last)
    answers, losses = sum(10 + minute % 7 for minute in runs), sum(minute % 3 for minute in runs)
    timeline.check(None, (31, counted(), answers), (31, lost(), losses))


@pytest.mark.parametrize(("age", "still_loses"), [(20, False), (20, True), (5, False)])
def test_the_old_incident_of_a_process_that_is_first_seen_is_no_news(tmp_path, age, still_loses):
    def act(minute):
        batch(500, 500, -60 * (age - 2))(minute)
        if minute > -30:
            batch(still_loses and minute == -5, 10, minute)(minute)

    Timeline(tmp_path, 21, *ON_LOSSES).process(act, start=-60 * age).check([], (21, lost(), None), (21, counted(), 210))


@pytest.mark.parametrize(("lost_at", "is_pushed"), [(9, False), (-280, True)])
def test_a_job_that_reports_only_after_hours_is_counted_once_and_pages(tmp_path, lost_at, is_pushed):
    timeline = Timeline(tmp_path, 31, "UnreadableAnswers").process(
        batch(60, 100, lost_at), start=-300, missed=range(11)
    )
    if is_pushed:
        timeline.series['push_time_seconds{job="app",instance="a"}'][11:] = [660] * 21
    timeline.check(None, (31, lost(), 60), (14, PAGE, 1))


def test_a_broken_namespace_pages_beside_a_large_healthy_one(tmp_path):
    timeline = Timeline(tmp_path, 9, "UnreadableAnswers").steady(lambda n: answer(GOOD), 200, namespace="large")
    timeline.steady(lambda n: answer(CUT), 3, namespace="small")
    timeline.check(None, (9, firing("UnreadableAnswers", namespace="small"), 1), (9, PAGE, 1))


def test_one_instance_name_in_two_clusters_is_two_processes(tmp_path):
    timeline = Timeline(tmp_path, 21, "AnswerLost").steady(lambda n: answer(GOOD), 100, cluster="east", end=20)
    timeline.steady(lambda n: answer(GOOD), 1, cluster="west", start=3, end=20)
    timeline.check([], (21, counted(cluster="east"), 2000), (21, counted(cluster="west"), 17))


def test_a_target_label_that_has_the_name_of_one_of_ours_hides_nothing(tmp_path):
    timeline = Timeline(tmp_path, 11, "AnswerLost").steady(lambda n: read(GOOD, model_name=str(n % 2)), end=10)
    for name in list(timeline.series):
        timeline.series[name.replace("model=", "exported_model=")[:-1] + ',model="llama"}'] = timeline.series.pop(name)
    timeline.check([], (11, counted(), 100))


def test_a_run_that_a_new_pushgateway_pod_serves_again_is_counted_once(tmp_path):
    timeline = Timeline(tmp_path, 31, "AnswerLost")
    timeline.process(batch(0, 100, 1), end=12, pod="old").process(batch(0, 100, 1), missed=range(13), pod="new")
    timeline.check([], (31, f"max_over_time({counted()}[1h])", 100))


@pytest.mark.parametrize("label", ["replica", "cluster"])
def test_a_label_that_the_ruler_adds_changes_neither_count_nor_page(tmp_path, label):
    timeline = Timeline(tmp_path, 21).steady(lambda n: read(GOOD), end=7).steady(lambda n: read(CUT), start=7, end=11)
    groups = [
        {**group, "rules": [{**rule, "labels": {**rule.get("labels", {}), label: "a"}} for rule in group["rules"]]}
        for group in promtool.shipped("UnreadableAnswers")
    ]
    results = promtool.run(
        tmp_path, groups, timeline.series, [(21, f"sum(max_over_time({counted()}[1h]))"), (21, PAGE)]
    )
    assert [value for each in results for _, value in each] == [110, 1]


def test_empty_results_idleness_restarts_and_missed_scrapes_fire_nothing(tmp_path):
    timeline = Timeline(tmp_path, 70, *ON_LOSSES)
    timeline.steady(lambda n: answer(EMPTY), end=50, missed=range(20, 28)).steady(lambda n: answer(EMPTY), start=52)
    timeline.process(lambda minute: pw.watch("idle")(len), instance="b").check([])


def test_a_process_that_was_out_of_sight_for_long_is_not_counted_again(tmp_path):
    timeline = Timeline(tmp_path, 61, *ON_LOSSES).process(batch(3, 200, 1), missed=range(20, 50))
    timeline.check([], (61, lost(), 3))


def test_the_understood_ratio_leaves_unknown_answers_out(tmp_path):
    def call(number):
        pw.record(["ok", "ok", "truncated", "unverified", "ok"][number % 5], step="mixed")
        pw.record("unverified" if number % 10 else "timeout", step="bare")
        pw.record("timeout", step="down")

    ratio = 'step:parsewatch_understood:ratio{{step="{}"}}'.format
    Timeline(tmp_path, 5, "AnswerLost").steady(call).check(
        None, (5, ratio("mixed"), 0.75), (5, ratio("bare"), None), (5, ratio("down"), 0)
    )
