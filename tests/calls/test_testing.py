"""parsewatch.testing"""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.answers import CUT, GOOD, plain_parser, read

import parsewatch as pw
from parsewatch.testing import probe, recording


def test_recording_sees_every_thread_and_leaves_nothing_behind(metrics):
    pw.configure(sinks=[(outside := []).append])
    before = metrics.text()
    with recording() as recorded, ThreadPoolExecutor(1) as pool:
        pool.submit(pw.watch("step")(read), CUT).result()
        pw.watch("bare")(sorted)([])
    assert (recorded.outcomes, recorded.results) == (
        ["unbalanced_json", "unexplained_empty"],
        ["swallowed", "unobserved"],
    )
    assert (metrics.text(), outside) == (before, [])
    read(GOOD)
    assert (len(recorded.answers), len(outside), metrics.outcomes()) == (2, 1, {"ok": 1})


def test_the_pytest_fixture(parsewatch_recording):
    read(GOOD)
    assert parsewatch_recording.outcomes == ["ok"]


def test_probe_finds_what_a_plain_parser_hides():
    report = probe(plain_parser, GOOD)
    assert set(report.verdicts) - set(report.silent) == {"all_candidates_invalid"}
    assert all(
        read(text).outcome == (kind if kind in set(pw.Outcome) else "ok") for kind, text in report.answers.items()
    )


@pytest.mark.parametrize(
    "parser",
    [
        lambda text: json.loads(text)["items"],
        pw.watch(answer_arg="text", key="items")(plain_parser),
        lambda text: read(text).items,
    ],
    ids=["raises", "watched", "read"],
)
def test_probe_clears_a_parser_that_raises_or_reports(parser):
    assert probe(parser, GOOD).silent == []


@pytest.mark.parametrize(
    ("sample", "cause"),
    [("prose", "readable JSON"), ('{"other": [1]}', "makes nothing"), ('{"a": [1], "b": [1]}', "key=")],
)
def test_probe_needs_a_good_sample(sample, cause):
    with pytest.raises(ValueError, match=cause):
        probe(plain_parser, sample)
