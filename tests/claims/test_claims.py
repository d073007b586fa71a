"""Each kind of rule is fed data that must make it hold, fail, and stay undecided."""

import re

import numpy as np
import pytest
from examples import planned, study

from dualicl.core.errors import StudyError
from dualicl.core.estimate import mean_over_seeds
from dualicl.core.loader import kinds, load
from dualicl.core.moments import Moments
from dualicl.results.selection import Results


def curve(series, values, stderr=0.01, ks=None, **labels):
    return [
        {"series": series, "metric": "risk", "k": k, "value": value, "stderr": stderr, **labels}
        for k, value in zip(ks or range(len(values)), values, strict=True)
    ]


def judge(claim, curves=(), swept=(), **tables):
    tables["curves"] = curves
    results = Results(lambda name: tables.get(name, []), list(swept))
    return load("claims", claim).judge("name", results)


BELOW = {"kind": "below", "left": "a.risk", "right": "b.risk"}
CLOSE = {"kind": "close", "left": "a.risk", "right": "b.risk", "within": 0.1}
PEAK = {"kind": "turns", "of": "a.risk", "shape": "peak"}
DIP = {"kind": "turns", "of": "a.risk", "shape": "dip", "by": 0.5}
FALLS = {"kind": "monotonic", "of": "a.risk", "direction": "falls"}
SLOPE = {"kind": "slope", "of": "a.risk", "power": -2, "within": 0.1}
LEAST = {"kind": "least", "among": ["a.risk", "b.risk"], "winner": "a.risk"}
MOVES = LEAST | {"winner": None, "along": "k"}
BOTH = {"kind": "all_of", "claims": [BELOW, CLOSE]}
CASES = [
    (BELOW, [1, 1, 1], "holds"),
    (BELOW, [1, 2.2, 1], "fails"),
    (BELOW, [1, 2.01, 1], "inconclusive"),
    (BELOW | {"resolution": 0.1}, [1, 2.01, 1], "holds"),
    (BELOW | {"resolution": 0.1}, [1, 2.1, 1], "fails"),
    (BELOW | {"resolution": 0.01}, [1, 2.01, 1], "inconclusive"),
    (BELOW | {"margin": 0.5}, [1, 1.4, 1], "holds"),
    (BELOW | {"margin": 0.5}, [1, 1.5, 1], "inconclusive"),
    (BELOW | {"margin": 0.5}, [1, 2, 1], "fails"),
    (PEAK | {"margin": 0.5}, [1, 2, 1.3], "holds"),
    (PEAK | {"margin": 0.5}, [1, 2, 1.7], "fails"),
    (PEAK | {"margin": 0.5}, [1, 1.3, 0], "fails"),
    (PEAK | {"margin": 0.5, "shape": "dip"}, [2, 1, 1.7], "holds"),
    (PEAK | {"margin": 0.5, "shape": "dip"}, [1, 1, 1], "fails"),
    (FALLS | {"margin": 0.5}, [3, 2, 1], "holds"),
    (FALLS | {"margin": 0.5}, [3, 2, 1.8], "fails"),
    (BELOW | {"k": {"start": 2}}, [9, 9, 1], "holds"),
    (BELOW | {"k": [7]}, [1, 1, 1], "not_applicable"),
    (BELOW | {"mean_over_k": True}, [3, 1, 1], "holds"),
    (BELOW | {"right": {"of": "b.risk", "times": 0.4}}, [1, 1, 1], "fails"),
    (BELOW | {"right": "1/2"}, [0.4, 0.6, 0.4], "fails"),
    (
        BELOW | {"left": {"of": "a.risk", "k": 0}, "right": {"of": "a.risk", "k": 2}},
        [2, 9, 1],
        "fails",
    ),
    (CLOSE, [1.9, 2, 2.1], "holds"),
    (CLOSE, [2, 2, 1.6], "fails"),
    (CLOSE, [2, 2.4, 2], "fails"),
    (CLOSE, [2, 2.19, 2], "inconclusive"),
    (PEAK, [1, 2, 1.5], "holds"),
    (PEAK, [3, 2, 1], "fails"),
    (PEAK, [1, 2, 3], "fails"),
    (PEAK, [1, 1.01, 0.5], "inconclusive"),
    (PEAK, [1, 2], "not_applicable"),
    (PEAK | {"back": "no"}, [1, 2, 3], "holds"),
    (PEAK | {"back": "past_start"}, [1, 2, 1.5], "fails"),
    (PEAK | {"back": "past_start"}, [1, 0.5, 2, 1.5], "fails"),
    (PEAK | {"back": "past_start", "by": 0.25}, [1, 1.4, 0.5], "holds"),
    (PEAK | {"back": "past_start", "by": 0.25}, [1, 1.15, 0.5], "fails"),
    (DIP, [1, 0.2, 0.6], "holds"),
    (DIP, [1, 0.7, 2], "fails"),
    (DIP, [1, 0.4, 0.1], "fails"),
    (FALLS, [3, 2, 1], "holds"),
    (FALLS, [3, 1, 2], "fails"),
    (FALLS, [3, 2, 2], "inconclusive"),
    (FALLS | {"direction": "rises"}, [3, 2, 1], "fails"),
    (SLOPE, [99, 90, 22.5, 10], "holds"),
    (SLOPE, [99, 90, 45, 30], "fails"),
    (SLOPE, [1, 0.09, 0.02, 0.01], "inconclusive"),
    (LEAST, [1, 1.5], "holds"),
    (LEAST, [1, 3], "fails"),
    (LEAST, [1, 2.01], "inconclusive"),
    (LEAST | {"mean_over_k": True}, [0.5, 3], "holds"),
    (BOTH, [1.9, 1.9], "holds"),
    (BOTH, [1.9, 1.6], "fails"),
    (BOTH, [1.9, 2.01], "inconclusive"),
    (BOTH, [2.01, 1.6], "fails"),
    (MOVES, [1, 3], "holds"),
    (MOVES, [3, 1], "fails"),
    (MOVES, [1, 1.5], "fails"),
    (MOVES, [1, 2.01], "inconclusive"),
    (MOVES, [1], "not_applicable"),
]


@pytest.mark.parametrize(("claim", "values", "verdict"), CASES)
def test_verdicts(claim, values, verdict):
    assert judge(claim, curve("a", values) + curve("b", [2] * len(values)))["verdict"] == verdict


def test_every_kind_of_rule_has_a_case_that_fails():
    assert {claim["kind"] for claim, _, verdict in CASES if verdict == "fails"} == set(
        kinds("claims")
    )


def test_a_mean_over_k_takes_only_the_k_that_both_sides_have():
    rows = curve("a", [9, 1], ks=[0, 8]) + curve("b", [2], ks=[8])
    assert judge(BELOW | {"mean_over_k": True}, rows)["verdict"] == "holds"


def test_more_comparisons_raise_the_bar():
    def verdict(count):
        return judge(BELOW, curve("a", [2.06] + [1] * (count - 1)) + curve("b", [2] * count))[
            "verdict"
        ]

    assert (verdict(1), verdict(100)) == ("fails", "inconclusive")


@pytest.mark.slow
def test_pure_noise_is_seldom_decided():
    rng = np.random.default_rng(0)
    for claim in (PEAK, FALLS, BELOW):
        verdicts = [
            judge(claim, curve("a", rng.normal(2, 0.01, 12)) + curve("b", rng.normal(2, 0.01, 12)))[
                "verdict"
            ]
            for _ in range(200)
        ]
        assert verdicts.count("inconclusive") >= 198


def test_a_sweep_is_paired_point_by_point_and_the_evidence_names_the_deciding_one():
    rows = [
        row
        for d, a, b in ((1, 1, 2), (2, 5, 6), (3, 9, 7))
        for row in curve("a", [a], d=d) + curve("b", [b], d=d)
    ]
    assert judge(BELOW | {"where": {"d": [1, 2]}}, rows, ["d"])["verdict"] == "holds"
    failed = judge(BELOW, rows, ["d"])
    assert failed["verdict"] == "fails"
    assert re.search("d = 3, k = 0.*“a”.*9.000 ± 0.010.*“b”.*7.000 ± 0.010", failed["evidence"])
    assert judge(FALLS | {"along": "d", "direction": "rises"}, rows, ["d"])["verdict"] == "holds"
    assert judge(FALLS | {"along": "d"}, rows, ["d"])["verdict"] == "fails"


def test_seeds_and_snapshots():
    seeds = curve("a", [1, 3, 1], seed=0, progress=1.0) + curve(
        "a", [1, 0.8, 0.6], seed=1, progress=1.0
    )
    snapshots = curve("a", [5, 5, 5], progress=0.33) + curve("a", [1, 1.9, 0.8], progress=1.0)
    tables = {"curves": snapshots[3:], "seeds": seeds, "snapshots": snapshots}
    earlier = [row | {"progress": 0.33, "value": 2} for row in seeds]
    by_seed = FALLS | {"along": "progress", "each_seed": True}
    assert judge(by_seed, **tables | {"seeds": earlier + seeds})["verdict"] == "fails"
    assert judge(PEAK, **tables)["verdict"] == "holds"
    assert judge(PEAK | {"each_seed": True}, **tables)["verdict"] == "fails"
    assert judge(FALLS | {"along": "progress"}, **tables)["verdict"] == "holds"
    early = {"of": "a.risk", "progress": "1/3"}
    assert judge(BELOW | {"left": early, "right": "a.risk"}, **tables)["verdict"] == "fails"


def test_advice_names_seeds_where_they_are_the_limit_and_warns_of_a_tie():
    def evidence(luck, limit):
        moments, noise = [Moments() for _ in luck], np.random.default_rng(0).normal(size=6400)
        for each, shift in zip(moments, luck, strict=True):
            each.add(noise - noise.mean() + shift)
        row = curve("a", [0])[0] | mean_over_seeds([m.estimate("s") for m in moments]).row()
        return judge(BELOW | {"right": limit}, [row])["evidence"]

    # With 7 seeds of sd 1, (t at 0.005 + t at 0.2) / √7 = 1.74 is first below 2.5 / √2.
    assert evidence([-1, 0, 1], 2.5).endswith(". About 7 seeds would decide it")
    assert "in all) would decide it" in evidence([0, 0, 1e-5], 0.02)
    assert "This may be a tie" in evidence([0, 0, 1e-5], 0.001)


def test_no_verdict_rests_on_a_mean_whose_tail_has_no_ceiling():
    assert judge(BELOW | {"right": 2}, curve("a", [1]))["verdict"] == "holds"
    found = judge(BELOW | {"right": 2}, curve("a", [1], rare=True))
    assert found["verdict"] == "inconclusive" and "may be far higher" in found["evidence"]


def test_exact_facts_and_failed_conditions():
    facts = [
        {"series": "t", "name": "group", "value": 2.0, "stderr": 0.0, "text": None},
        {"series": "b", "name": "failed condition", "value": None, "text": "tau_y = 0"},
    ]
    for claim, verdict in (
        ({"kind": "close", "right": 2}, "holds"),
        ({"kind": "close", "right": 1}, "fails"),
        ({"kind": "below", "right": 2}, "holds"),
        ({"kind": "below", "right": 2, "strict": True}, "fails"),
    ):
        assert judge(claim | {"left": "t.group"}, facts=facts)["verdict"] == verdict
    missing = judge(BELOW, curve("a", [1]), facts=facts)
    assert (missing["verdict"], missing["evidence"]) == (
        "not_applicable",
        "It needs that tau_y = 0",
    )


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (PEAK | {"of": "bays.risk"}, r"claims\.c\.of: .*did you mean 'bayes'"),
        (PEAK | {"of": "bayes.rsk"}, r"claims\.c\.of: .*did you mean 'risk'"),
        (PEAK | {"of": "risk"}, r"series\.metric"),
        (FALLS | {"of": "net.risk", "along": "world.d"}, r"claims\.c\.along: .*not a swept key"),
    ],
)
def test_a_claim_about_nothing_is_refused_before_any_job(tmp_path, claim, message):
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, study({"claims": {"c": claim}}))


def test_an_experiment_without_claims_gets_the_standard_ones(tmp_path):
    def names(changes):
        jobs = planned(tmp_path, study({"claims": None} | changes)).jobs.values()
        return {name for job in jobs if job.stage == "claims" for name in job.params.claims}

    assert names({}) == {"theorem_5_1_holds", "net_is_bayes_optimal"}
    assert names({"predictors.bayes.world": {"sigma_y": 1}}) == set()
