"""Whole studies whose verdicts the data can decide, and what is said where they cannot."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from in_process import refusal, run_study, write_study
from workspaces import ROOT

import dualicl
from dualicl.core.errors import JobError
from dualicl.store import tables

WORLD = {"kind": "linear_mixture", "arrangement": "basis", "d": 3, "delta": 4, "sigma_y": 0.7}
PROMPTS = {"kind": "prior", "k": [0, 1, 2, 8], "count": 3000, "form": "sequences"}
RIDGES = {name: {"kind": "ridge", "penalty": p} for name, p in (("a", 0.2), ("b", 0.21))}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def judged(top=(), **experiment):
    write_study({"world": WORLD, "prompts": PROMPTS} | experiment, **dict(top))
    run_study()
    return {row["name"]: row for row in tables.read(Path("results"), "claims")}


def per_prompt(series, **where):
    """Squared errors as (k, prompts), from the kept predictions."""
    rows = dualicl.load_results("results/mine", "predictions").to_pylist()
    rows = [r for r in rows if r["series"] == series and where.items() <= r.items()]
    rows.sort(key=lambda row: (row["k"], row["prompt"]))
    return np.array([(r["prediction"] - r["clean"]) ** 2 for r in rows]).reshape(4, -1)


def test_a_gap_far_inside_the_two_errors_is_decided_and_compare_agrees_with_each_prompt():
    close = {"kind": "close", "left": "a.risk", "right": "b.risk", "within": 0.02}
    claims = judged(predictors=RIDGES, keep="predictions", claims={"alike": close})
    assert claims["alike"]["verdict"] == "holds"
    a, b = per_prompt("a"), per_prompt("b")
    assert a.std(axis=1).min() / 3000**0.5 > 0.02 * a.mean(axis=1).min()
    gap = dualicl.compare("results/mine", "a.risk", "b.risk")
    assert gap.k.tolist() == [0, 1, 2, 8] and gap.value == pytest.approx((a - b).mean(axis=1))
    assert gap.stderr == pytest.approx((a - b).std(axis=1) / 3000**0.5, rel=0.3)

    step = dualicl.compare("results/mine", "a.risk", {"of": "a.risk", "k": 1}, ratio=True)
    ratio = a.mean(axis=1) / a[1].mean()
    influence = (a - ratio[:, None] * a[1]) / a[1].mean()
    assert step.value == pytest.approx(ratio)
    assert step.stderr == pytest.approx(influence.std(axis=1) / 3000**0.5, rel=0.3, abs=1e-12)
    mean = dualicl.compare("results/mine", "a.risk", 0, mean_over_k=True)
    assert mean.stderr == pytest.approx([a.mean(axis=0).std() / 3000**0.5], rel=0.3)


def test_swept_points_are_paired_only_if_they_share_their_random_numbers():
    sweep = {"world.delta": [4, 4.1], "world.d": [3, 4]}
    judged(predictors={"a": RIDGES["a"]}, keep="predictions", sweep=sweep, claims={})

    def side(delta, d):
        where = {"world.delta": delta, "world.d": d}
        return {"of": "a.risk", "where": where}, per_prompt("a", **where)

    (left, a), (right, b), (wider, c) = side(4, 3), side(4.1, 3), side(4, 4)
    paired = dualicl.compare("results/mine", left, right).stderr
    assert paired == pytest.approx((a - b).std(axis=1) / 3000**0.5, rel=0.3)
    summed = dualicl.compare("results/mine", left, wider).stderr
    assert summed == pytest.approx((a.std(axis=1) + c.std(axis=1)) / 3000**0.5, rel=0.3)
    with pytest.raises(ValueError, match=r"world\.d is swept; pick a value"):
        dualicl.compare("results/mine", "a.risk", 0)
    with pytest.raises(ValueError, match="did you mean 'risk'"):
        dualicl.compare("results/mine", "a.rsk", 0)


def test_clean_labels_are_paired_with_noisy_ones():
    prompts = PROMPTS | {"kind": "fixed_task", "mu_group": 1, "w_group": 2}
    judged(prompts=prompts, sweep={"prompts.tau_y": [0, 0.01]})
    sides = ({"of": "bayes.risk", "where": {"prompts.tau_y": noise}} for noise in (0, 0.01))
    assert dualicl.compare("results/mine", *sides).stderr.max() < 0.002


def test_rounding_is_no_error():
    world = {"kind": "linear_mixture", "mu": [[2, 0], [-1, 0]], "w": [[0.1, 0.7]] * 2}
    world |= {"sigma_w": 0, "sigma_mu": 0.5}
    found = judged(world=world, predictors={"bayes": "bayes", "s": "shifting_only"})
    assert found["s_is_bayes_optimal"]["verdict"] == "holds"


def test_tables_of_release_0_1_fall_back_to_the_sum_of_the_errors():
    folder = shutil.copytree(ROOT / "tests/fixtures/release-0.1/results/mine", "old")
    rows = tables.read(Path(folder), "curves")
    rows = [row for row in rows if row["metric"] == "risk" and row["prompts.tau_y"] == 0]
    errors = [[r["stderr"] for r in rows if r["series"] == name] for name in ("net", "bayes")]
    found = dualicl.compare(folder, "net.risk", "bayes.risk", where={"prompts.tau_y": 0})
    assert found.stderr == pytest.approx(np.sum(errors, axis=0))


def test_a_transformer_and_an_lstm_are_told_apart_on_their_shared_prompts():
    small = {"kind": "transformer", "recipe": "paper", "layers": 1, "width": 8, "heads": 1}
    small |= {"steps": 20, "batch_size": 8, "context": 9, "lr": 0.01}
    claim = {"kind": "close", "left": "a.risk", "right": "b.risk", "within": 0, "k": [2]}
    claim["each_seed"] = True
    models = {"a": small | {"seeds": [3]}, "b": small | {"backbone": "lstm"}}
    prompts = PROMPTS | {"count": 20_000}
    found = judged(predictors=models, prompts=prompts, keep="predictions", claims={"same": claim})
    a, b = per_prompt("a", seed=3)[2], per_prompt("b", seed=0)[2]
    assert abs(a.mean() - b.mean()) < 2.5 * (a.std() + b.std()) / 20_000**0.5
    assert found["same"]["verdict"] == "fails"


def test_one_huge_risk_does_not_hide_the_k_where_a_predictor_is_far_from_bayes():
    world = {"kind": "linear_mixture", "mu": [[2, 0], [-2, 0]], "w": [[0, 1], [0, -1]]}
    world |= {"sigma_mu": 800, "sigma_w": 0.3}
    prompts = {"kind": "prior", "k": [0, 1, 2, 500], "count": 4000}
    found = judged(world=world, prompts=prompts, predictors={"bayes": "bayes", "ridge": "ridge"})
    claim = found["ridge_is_bayes_optimal"]
    assert claim["verdict"] == "fails" and re.match(
        "At k = [12], the gap to Bayes for ridge", claim["evidence"]
    )


COINS = """
import numpy as np

class Coins:
    label_classes = 2

    def __init__(self, prior=1):
        self.prior = prior

    def sample(self, rng, count, length):
        y = (rng.random((count, length)) < rng.random((count, 1))).astype(int)
        return np.zeros((count, length, 1)), y, y

    def posterior_probabilities(self, x, y):
        heads = (y.cumsum(axis=1) - y + self.prior) / (np.arange(y.shape[1]) + 2 * self.prior)
        return np.stack([1 - heads, heads], axis=2)

class Sure(Coins):
    def sample(self, rng, count, length):
        y = np.zeros((count, length), int)
        return np.zeros((count, length, 1)), y, y

    def posterior_probabilities(self, x, y):
        return tails(x, y)

class Flips:
    label_classes = 2

    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 1))
        y = ((x[..., 0] > 0) ^ (rng.random((count, length)) < 2e-4)).astype(int)
        return x, y, y

    def posterior_probabilities(self, x, y):
        return np.where(np.concatenate([x <= 0, x > 0], axis=2), 1 - 2e-4, 2e-4)

class Wide:
    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 70))
        y = (x @ rng.normal(size=(count, 70, 1)))[..., 0]
        return x, y, y

    def posterior_mean(self, x, y):
        return 0 * y

def tails(x, y):
    return np.stack([1 + 0 * y, 0 * y], axis=2)

def laplace(x, y):
    return Coins().posterior_probabilities(x, y)

class Lines:
    def __init__(self, factor=1, penalty=0.25):
        self.factor, self.penalty = factor, penalty

    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 1))
        clean = x[..., 0] * rng.normal(size=(count, 1))
        return x, clean + 0.5 * rng.normal(size=clean.shape), clean

    def posterior_mean(self, x, y):
        x = x[..., 0]
        xy, xx = (np.pad(p[:, :-1].cumsum(axis=1), [(0, 0), (1, 0)]) for p in (x * y, x * x))
        return self.factor * x * xy / (xx + self.penalty)
"""


def own(name, **keys):
    Path("own.py").write_text(COINS)
    return {"kind": "python", "target": f"own.py:{name}", **keys}


def test_a_world_with_class_labels_gets_the_standard_claim():
    predictors = {"bayes": "bayes", "tails": own("tails"), "laplace": own("laplace")}
    found = judged(world=own("Coins"), predictors=predictors)
    assert found["tails_is_bayes_optimal"]["verdict"] == "fails"
    assert found["laplace_is_bayes_optimal"]["verdict"] == "holds"


def test_an_accuracy_of_one_has_an_error_bar():
    judged(world=own("Sure"), metrics=["accuracy"], keep="predictions")
    rows = [r for r in tables.read(Path("results/mine"), "curves") if r["metric"] == "accuracy"]
    assert {row["value"] for row in rows} == {1} and min(row["stderr"] for row in rows) > 0
    assert not per_prompt("bayes").any()


@pytest.mark.parametrize(
    ("name", "keys", "is_right"),
    [
        ("Lines", {}, True),
        ("Lines", {"factor": 0.995}, True),
        ("Lines", {"factor": 0.5}, False),
        ("Lines", {"factor": 1.2}, False),
        ("Lines", {"penalty": 4}, False),
        ("Coins", {"prior": 10}, False),
        ("Flips", {}, True),
        ("Wide", {}, False),
    ],
)
def test_a_users_posterior_must_agree_with_their_sampler(name, keys, is_right):
    if is_right:
        judged(world=own(name, **keys))
    else:
        with pytest.raises(JobError, match=f"is not the posterior of own.py:{name}.sample: at k"):
            judged(world=own(name, **keys), prompts=PROMPTS | {"k": [0, 8, 32], "count": 100})


@pytest.mark.slow
def test_the_advised_number_of_prompts_decides():
    # The Bayes risk at k = 0 is that of the centre alone: 3 × 0.25 × (1 + 1/3).
    world = {"kind": "linear_mixture", "mu": [[0, 0, 0]], "w": [[1, 2, 3]]}
    world |= {"sigma_mu": 3**-0.5, "sigma_w": 0.5}
    claims = {"c": {"kind": "below", "left": "bayes.risk", "right": 1.25, "k": [0]}}

    def verdict(count, seed):
        return judged(
            {"seed": seed}, world=world, prompts=PROMPTS | {"count": count}, claims=claims
        )["c"]

    pilots = [verdict(200, seed) for seed in range(12)]
    advised = [
        re.search(r"About .* the prompts \(([\d,]+) in all", row["evidence"]) for row in pilots
    ]
    count = int(np.median([int(found[1].replace(",", "")) for found in advised if found]))
    assert 200 < count < 4000
    assert [verdict(count, seed)["verdict"] for seed in range(12, 22)].count("holds") >= 6


def test_an_exploratory_claim_is_marked_until_it_holds_on_a_fresh_seed():
    falls = {"kind": "monotonic", "of": "bayes.risk", "direction": "falls", "k": [0, 8]}
    claims = {
        "plain": falls,
        "always": falls | {"exploratory": True},
        "true": falls | {"exploratory": {"seed": 0}},
        "false": falls | {"exploratory": {"seed": [0]}, "direction": "rises"},
    }
    for seed, marked in ((0, {"always", "true", "false"}), (1, {"always", "false"})):
        found = judged({"seed": seed}, claims=claims)
        assert {name for name, row in found.items() if row["exploratory"]} == marked
        assert Path("results/report.html").read_text().count("Exploratory:") == len(marked)
    Path("p.csv").write_text("prompt,x1,x2,x3,y\na,1,0,0,5\nb,1,0,0,5.01\nc,1,0,0,5.02\n")
    large = {"kind": "below", "left": 1, "right": "bayes.risk", "exploratory": {"seed": 0}}
    found = judged({"seed": 1}, prompts={"kind": "file", "path": "p.csv"}, claims={"c": large})
    assert found["c"]["verdict"] == "holds" and found["c"]["exploratory"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"keep": ["prediction"]}, "keep"),
        ({"prompts": PROMPTS | {"count": 10**7}}, "40,000,000 predictions are past the limit"),
        ({"prompts": PROMPTS | {"form": "statistics"}}, "keep: needs whole sequences"),
    ],
)
def test_what_cannot_be_kept_is_refused_in_planning(changes, cause):
    write_study({"world": WORLD, "prompts": PROMPTS, "keep": ["predictions"]} | changes)
    assert cause in refusal("plan", "study.yaml")
