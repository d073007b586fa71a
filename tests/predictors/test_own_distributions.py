"""A law from a user's function, table or module, and from our own networks."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
import torch
from examples import EXPERIMENT
from in_process import curve, prepare, run_study, write_study
from in_process import dualicl as command
from pytest import approx
from scipy.stats import norm

import dualicl
from dualicl.core.errors import JobError, StudyError
from dualicl.nn.heads import MixtureHead
from dualicl.nn.predicting import predictions
from dualicl.store import tables

BASE = {"world": EXPERIMENT["world"], "prompts": {"kind": "prior", "k": [0, 1, 3], "count": 400}}
COINS = {"kind": "markov_mixture", "order": 0, "symbols": 2, "alpha": 1}
WORLD = dualicl.LinearMixture(**BASE["world"])
FUNCTIONS = f"""
import numpy as np
import dualicl

def laws(x, y):
    world = dualicl.LinearMixture(**{BASE["world"]})
    return [dualicl.posterior(world, x[:, : k + 1], y[:, :k]) for k in range(y.shape[1])]

def exact(x, y):
    return tuple(np.stack([(p.weights, p.means, p.variances) for p in laws(x, y)], axis=2))

def narrow(x, y):
    return tuple(np.stack([(p.prediction, p.variance / 4) for p in laws(x, y)], axis=2))
"""
MODULE = """
import torch

class Net(torch.nn.Module):
    def __init__(self, d, sign=1, peeks=0):
        super().__init__()
        self.level, self.sign, self.peeks = torch.nn.Parameter(torch.zeros(2)), sign, peeks

    def forward(self, x, y):
        return 0 * y + self.level[0], self.sign * (self.level[1] + self.peeks * y).exp()

class Coin(Net):
    def forward(self, x, y):
        return self.level.softmax(0).expand(*y.shape, 2)
"""


def verdicts():
    return {row["name"]: row["verdict"] for row in tables.read(Path("results"), "claims")}


def test_the_right_mean_is_not_enough_to_be_bayes_optimal():
    Path("laws.py").write_text(FUNCTIONS)
    own = {
        n: {"kind": "python_distribution", "target": f"laws.py:{n}"} for n in ("exact", "narrow")
    }
    prompts = BASE["prompts"] | {"count": 8000}
    write_study(
        BASE | {"prompts": prompts, "predictors": own | {"bayes": "bayes", "ridge": "ridge"}}
    )
    run_study()
    assert curve("exact", "kl_to_bayes") == approx([0] * 3, abs=1e-12)
    assert curve("narrow", "gap_to_bayes") == approx([0] * 3, abs=1e-20)
    assert verdicts() == {
        "exact_is_bayes_optimal": "holds",
        "exact_is_calibrated": "holds",
        "narrow_is_bayes_optimal": "fails",
        "narrow_is_calibrated": "fails",
        "ridge_is_bayes_optimal": "fails",
    }


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: 0 * y, "must return a tuple"),
        (lambda x, y: (0 * y, 1 - np.arange(4) + 0 * y), "variance 0 at k = 1; a variance must be"),
        (lambda x, y: (0 * y, np.nan * y), "NaN at k = 0"),
        (lambda x, y: (0 * y, np.ones(4)), r"returned shapes \(400, 4\) and \(4,\)"),
        (lambda x, y: (np.ones((*y.shape, 2)),) * 3, "weights that are not negative and sum to 1"),
        (lambda x, y: (0 * y, 1 + y**2), "peeks"),
    ],
)
def test_a_bad_law_is_refused(function, message):
    with pytest.raises((JobError, ValueError), match=message):
        dualicl.risk_curve(WORLD, BASE["prompts"], function, metric="log_loss")


def test_a_function_that_gives_a_law_is_scored_on_its_mean_too():
    law, mean = lambda x, y: (x[..., 0], 1 + 0 * x[..., 0]), lambda x, y: x[..., 0]
    risks = [dualicl.risk_curve(WORLD, BASE["prompts"], f).value for f in (law, mean)]
    assert risks[0] == approx(risks[1])


def answer(header, cells):
    """`cells` gives a row's answer from the labels above it in its prompt."""
    lines, labels = [header], []
    for row in csv.DictReader(io.StringIO(command("export", "mine"))):
        labels = labels if int(row["k"]) else []
        lines += [f"{row['prompt']},{row['k']},{cells(labels)}"] * int(row["needed"])
        labels.append(row["y"])
    Path("answers.csv").write_text("\n".join(lines))


def test_a_table_gives_a_gaussian():
    table = {"kind": "table", "path": "answers.csv", "head": "distribution"}
    few = BASE["prompts"] | {"count": 64}  # so that no rare prompts are added, with their weights
    write_study(BASE | {"prompts": few, "predictors": {"outside": table}, "metrics": ["log_loss"]})
    answer("prompt,k,Prediction,Variance", lambda labels: "0.5,9")
    run_study()
    y = dualicl.sample(WORLD, 64, 4).y
    assert curve("outside", "log_loss") == approx(-norm.logpdf(y, 0.5, 3).mean(axis=0)[[0, 1, 3]])
    answer("prompt,k,prediction,variance", lambda labels: f"0.5,{1 - len(labels)}")
    with pytest.raises(StudyError, match="line 3: variance is 0, but must be positive"):
        prepare()


def test_a_table_gives_probabilities():
    predictors = {"outside": {"kind": "table", "path": "answers.csv"}}
    write_study(BASE | {"world": COINS, "predictors": predictors, "metrics": "order_sensitivity"})

    def laplace(flips):
        return ",".join(str((flips.count(side) + 1) / (len(flips) + 2)) for side in "01")

    answer("prompt,k,probability_0,probability_1", laplace)
    run_study()
    assert curve("outside", "kl_to_bayes") == approx([0] * 3, abs=1e-12)
    answer("prompt,k,probability_0,probability_1", lambda flips: "0.5,0.6")
    with pytest.raises(StudyError, match="line 2: the probabilities must"):
        prepare()


def with_module(name="Net", world=BASE["world"], **arguments):
    Path("net.py").write_text(MODULE)
    net = {"kind": "network", "module": f"net.py:{name}", "head": "distribution", "context": 4}
    net |= {"steps": 150, "lr": 0.1, "batch_size": 256, "arguments": arguments}
    write_study(BASE | {"world": world, "predictors": {"net": net}})


@pytest.mark.slow
def test_a_users_module_learns_by_likelihood():
    with_module()
    run_study()
    x, y, _ = dualicl.sample(WORLD, 20_000, 4)
    _, _, variances = dualicl.load_model("results/mine").distribution(x[:1], y[:1])
    assert variances.ravel() == approx(y.var(), rel=0.05)


def test_a_users_module_learns_a_coin():
    with_module("Coin", {"kind": "markov_mixture", "order": 0, "alpha": [[[3, 1]]]})
    run_study()
    assert curve("net", "kl_to_bayes")[0] < 1e-3


@pytest.mark.parametrize(
    ("keys", "message"), [({"sign": -1}, "must be positive"), ({"peeks": 1}, "peeks")]
)
def test_a_bad_module_is_refused(keys, message):
    with_module(**keys)
    with pytest.raises(JobError, match=message):
        run_study()


def test_the_heads_loss_is_the_log_loss_of_its_predictions():
    generator, head = torch.Generator().manual_seed(0), MixtureHead()
    outputs, target = (
        torch.randn(*s, generator=generator).double() for s in ((9, 2, 3, 4), (9, 2))
    )
    laws = predictions(head, outputs)
    expected = -np.mean([law.log_prob(y) for law, y in zip(laws, target.numpy().T, strict=True)])
    assert float(head.loss(outputs, target)) == approx(expected)
    assert head.mean(outputs)[:, 1, 0].numpy() == approx(laws[1].mean)


@pytest.mark.parametrize("recipe", ["fast", "fast_v1"])
def test_our_network_learns_a_law_in_any_units_and_serves_as_a_checkpoint(recipe):
    tiny = {"kind": "linear_mixture", "mu": [[1]], "w": [[2e-4]], "sigma_mu": 0, "sigma_w": 0}
    experiment = BASE | {"world": tiny | {"sigma_y": 5e-5}}
    net = {"kind": "transformer", "recipe": recipe, "head": "distribution", "steps": 150}
    write_study(
        experiment | {"predictors": {"net": net | {"context": 4, "batch_size": 128, "layers": 1}}}
    )
    run_study()
    scores = curve("net", "kl_to_bayes")
    assert max(scores) < 0.3  # a law that ignores x has 1.4
    stored = {"kind": "checkpoint", "path": str(dualicl.load_model("results/mine").path)}
    write_study(experiment | {"predictors": {"net": stored}})
    run_study()
    assert curve("net", "kl_to_bayes") == scores
