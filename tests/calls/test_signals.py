import dataclasses
import json
import math
import re
from collections import UserString
from ipaddress import IPv4Network

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.answers import CUT, GOOD, Item, plain_parser, read

import parsewatch as pw


def test_spoke_counts_real_bools(metrics):
    for decision in (True, np.bool_(True), False):
        pw.spoke(decision)
    pw.watch(spoke=bool)(lambda: "")()
    assert metrics.by("decisions_total", "decision") == {"spoke": 2, "silent": 2}


def test_silence_after_an_unreadable_answer_is_no_decision(metrics):
    with pw.watch("block"):
        pw.spoke(bool(read(CUT).items))
    pw.watch(answer_arg="text", key="items", spoke=bool)(plain_parser)(CUT)
    pw.watch(spoke=lambda verdict: verdict.answered)(lambda: read(CUT).value)()
    pw.spoke(bool(read(CUT, step="loose").items), step="loose")
    assert (metrics.total("decisions_total"), metrics.problems()) == (0, set())
    read(GOOD, step="loose")
    pw.spoke(False, step="loose")
    assert metrics.total("decisions_total") == 1


def test_rules_take_what_users_hold(metrics):
    pw.rules({"bool": True, "count": np.int64(2), "match": re.match("a", "a"), "none": None, "list": ["x"]}, tried=3)
    pw.rules((name, np.bool_(False)) for name in ("bool", 7))
    pw.rules({"untried": False}, tried=0)
    assert metrics.by("rule_tries_total", "rule") == {"bool": 4, "count": 3, "match": 3, "none": 3, "list": 3, "7": 1}
    assert metrics.by("rule_matches_total", "rule") == {"bool": 1, "count": 2, "match": 1, "list": 1}


def test_rule_ids_are_capped_without_losing_counts(metrics):
    pw.rules(dict.fromkeys(range(1005), True))
    tries = metrics.by("rule_tries_total", "rule")
    assert (len(tries), tries["other"], metrics.problems()) == (1001, 5, {"label_cap"})


L2 = np.linspace(0.8, 1.0, 10).tolist() + [1.4] * 5


@pytest.mark.parametrize(
    ("scores", "metric"),
    [
        (L2[::-1], "l2"),
        ((distance for distance in L2), "l2"),
        (np.array([L2], dtype=np.float32) ** 2, "l2_squared"),
        ([distance**2 / 2 for distance in L2], "cosine_distance"),
        (1 - np.array(L2) ** 2 / 2, "cosine"),
    ],
)
def test_every_metric_gives_the_same_spread(scores, metric, metrics):
    pw.distances(scores, metric=metric)
    assert metrics.total("distance_spread_sum") == pytest.approx(0.2, abs=1e-6)
    assert metrics.total("distance_nearest_sum") == pytest.approx(0.8, abs=1e-6)


def test_queries_are_counted_against_the_floor(metrics):
    pw.distances(L2, min_spread=0.19)
    pw.distances(L2, min_spread=0.21)
    pw.distances([0.0] * 10)
    pw.distances(L2[:9])
    assert metrics.by("distance_queries_total", "spread") == {"ok": 1, "flat": 2, "too_few": 1}


def test_kept_takes_counts_and_collections_and_exports_its_band(metrics):
    pw.kept("filter", np.int64(10), np.float32(4), expect=(0.25, 1))
    pw.kept("filter", np.zeros((3, 2)), (each for each in [1]))
    assert (metrics.total("stage_in_total"), metrics.total("stage_out_total")) == (13, 5)
    assert metrics.by("expected_kept", "bound") == {"low": 0.25, "high": 1}


def test_one_watch_does_not_undo_what_another_declared(metrics):
    pw.watch("step", objective=0.99, expect_speak=(0.1, 0.5), max_silence=60)(len)
    pw.watch("step")(len)
    assert (metrics.total("objective"), metrics.total("expected_speak"), metrics.total("max_silence_seconds")) == (
        0.99,
        0.6,
        60,
    )


@pytest.mark.parametrize(
    "bad",
    [
        lambda: pw.spoke("false"),
        lambda: pw.spoke(1),
        lambda: pw.rules({"a": math.nan}),
        lambda: pw.rules({"a": "false"}),
        lambda: pw.rules({"a": True}, tried=-1),
        lambda: pw.rules(None),
        lambda: pw.kept("s", 1, 2),
        lambda: pw.kept("s", math.nan, 0),
        lambda: pw.kept("s", math.inf, 0),
        lambda: pw.kept("s", 3, -1),
        lambda: pw.kept("s", "10", "5"),
        lambda: pw.distances([]),
        lambda: pw.distances([*L2, math.nan]),
        lambda: pw.distances([-1.0] * 10),
        lambda: pw.distances(L2, metric="dot"),
        lambda: pw.distances("scores"),
    ],
)
def test_bad_input_is_counted_and_logged_once_and_corrupts_nothing(bad, metrics, caplog):
    bad()
    bad()
    touched = {sample.name.removeprefix("parsewatch_") for sample in metrics.samples() if sample.value}
    assert touched == {
        "internal_errors_total",
        "last_incomplete_timestamp_seconds",
        "start_timestamp_seconds",
        "objective",
    }
    assert (metrics.total("internal_errors_total"), len(caplog.records)) == (2, 1)


@dataclasses.dataclass
class Risk:
    risk_name: str


@pytest.mark.parametrize(
    ("value", "prose"),
    [
        ({"risk_name": "Late", "score": 3}, "risk name: Late; score: 3"),
        ("{'risk_name': \"It's late\", 'score': 3}", "risk name: It's late; score: 3"),
        ('```json\n[{"a": "x\\ny"}, {"a": "\\ud83d\\ude00"}]\n```', "a: x\ny; a: 😀"),
        ("Top risk: {'risk_name': 'Late'}, as before.", "Top risk: risk name: Late, as before."),
        ("{'risk_name': 'Late', 'why': 'the supp", "risk name: Late; why: the supp"),
        (["a", Risk("b"), Item(name="c", qty=1)], "a; risk name: b; name: c; qty: 1"),
        (np.array([1, 2]), "1; 2"),
        ([UserString("ab"), IPv4Network("10.0.0.0/8")], "ab; 10.0.0.0/8"),
        ("""{'a': 'it's fine', 'size': 3/8" bolt}""", "a: it's fine; size: 3/8\" bolt"),
        ("['late', 'over budget']", "late; over budget"),
    ],
)
def test_display_cleans_and_counts(value, prose, metrics):
    assert pw.display(value) == prose
    assert metrics.total("display_cleaned_total") == 1


@pytest.mark.parametrize(
    "prose",
    [
        "",
        " Fine.\n",
        "See [1] and {name}.",
        "[1]",
        'Send `{"a": 1}` to it.',
        "Use d['key'].",
        '["The Raven"] is a poem',
        '["Hello," she said]',
    ],
)
def test_display_leaves_prose_alone(prose, metrics):
    assert (pw.display(prose), metrics.total("display_cleaned_total")) == (prose, 0)


def test_display_survives_hostile_values():
    class Hostile:
        def __str__(self):
            raise RuntimeError

    loop = ["a"]
    loop.append(loop)
    deep = "core"
    for _ in range(5000):
        deep = [deep]
    assert [pw.display(each) for each in (Hostile(), loop, deep, None, 7)] == ["Hostile", "a; ", "core", "", "7"]


words = st.from_regex(r"[a-z]{3,6}", fullmatch=True)
nested = st.recursive(
    words, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3) | inner.map(repr)
)


@given(nested, st.sampled_from([lambda value: value, repr, json.dumps]))
def test_display_drops_no_word(value, form):
    assert re.findall("[a-z]+", pw.display(form(value))) == re.findall("[a-z]+", repr(value))


@given(nested | st.lists(st.sampled_from([*"{}[]'\":,\\` a", "'k':", "```"]), max_size=14).map("".join))
def test_display_twice_is_display_once(value):
    assert pw.display(once := pw.display(value)) == once
