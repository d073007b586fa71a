"""A language model on worlds of numbers: a stand-in that answers as Bayes does, and real passes."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from in_process import curve, prepare, run_study, write_study
from pytest import approx
from scipy.special import betaln, softmax
from tiny_models import SMALLEST, loaded, write_model

import dualicl
from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.errors import JobError
from dualicl.core.setup import Setup
from dualicl.llm import loading
from dualicl.llm.model import Model
from dualicl.llm.predicting import PromptedModel
from dualicl.llm.template import Template
from dualicl.store import tables

pytestmark = pytest.mark.llm
ALPHA, WEIGHTS = np.array([[9.0, 2.0], [1.5, 6.0]]), np.array([0.7, 0.3])
COINS = {
    "kind": "markov_mixture",
    "order": 0,
    "alpha": ALPHA[:, None].tolist(),
    "weights": WEIGHTS.tolist(),
}
LINES = {"mu": [[1, 0], [-1, 1]], "w": [[2, 0], [-1, 1]], "weights": [0.6, 0.4], "sigma_y": 0.5}
LINES |= {"kind": "linear_mixture", "sigma_mu": 0.3, "sigma_w": 0.4}
BOTH = {"bayes": "bayes", "model": "language_model"}


def write(server, experiment, **keys):
    served = {"url": server.url, "logprobs": True, "concurrency": 2}
    model = {"name": "stand-in", "context": 999, "chat": False, "server": served} | keys
    write_study({"predictors": BOTH} | experiment, model=model)


def verdicts():
    return {row["name"]: row for row in tables.read(Path("results"), "claims")}


def as_bayes_on_coins(tokens):
    """A fifth of its probability goes to other words."""
    *seen, last = (token.strip() for token in tokens)
    counts = np.array([seen.count("heads"), seen.count("tails")])
    weights = softmax(np.log(WEIGHTS) + betaln(*(ALPHA + counts).T) - betaln(*ALPHA.T))
    heads = weights @ ((ALPHA + counts)[:, 0] / (ALPHA + counts).sum(axis=1))
    return [-1.0] * len(seen) + [math.log(0.8 * (heads if last == "heads" else 1 - heads))]


def as_bayes_on_lines(prompt):
    x = [list(map(float, row.split(","))) for row in re.findall("Input: (.*)", prompt)]
    y = list(map(float, re.findall(r"Output: (\S+)", prompt)))
    return f" {dualicl.posterior(dualicl.LinearMixture(**LINES), x, y).prediction:.12f}\n"


def test_bayes_in_words_has_no_gap_on_coins_and_its_prior_is_recovered(server):
    server.scores = as_bayes_on_coins
    prompts = {"kind": "prior", "k": {"to": 6}, "count": 60}
    fitted = {"implied_prior": {"of": "model", "discount": True}, "figures": None}
    write(server, {"world": COINS, "prompts": prompts} | fitted)
    run_study()
    assert curve("model", "kl_to_bayes") + curve("model", "gap_to_bayes") == approx([0] * 14)
    assert curve("model", "log_loss") == approx(curve("bayes", "log_loss"))
    assert curve("model", "unparsable") == approx([0.2] * 7)
    assert verdicts()["model_is_bayes_optimal"]["verdict"] != "fails"
    assert "Measured with stand-in" in verdicts()["model_is_bayes_optimal"]["evidence"]

    found = [r for r in tables.read(Path("results/mine"), "priors") if r["prior"] == "implied"]
    assert np.array([row["alpha"][0] for row in found]) == approx(ALPHA, rel=1e-3)
    assert [row["weight"] for row in found] == approx(WEIGHTS, abs=1e-3)
    assert curve("model", "prior_discount") == approx([1], abs=1e-4)
    assert curve("model", "prior_distance")[0] < 1e-3
    assert Path("results/mine/implied_prior.png").exists()
    assert len(server.received) == len({body["prompt"] for body in server.received})


@pytest.mark.parametrize(("decimals", "shown"), [(None, 2), (1, 1)])
def test_bayes_in_words_has_no_gap_on_lines_since_both_see_rounded_numbers(server, decimals, shown):
    server.continues = as_bayes_on_lines
    prompts = {"kind": "prior", "k": [0, 3], "count": 8, "decimals": decimals}
    predictors = BOTH | {"model": {"kind": "language_model", "max_tokens": 20}}
    write(server, {"world": LINES, "prompts": prompts, "predictors": predictors})
    run_study()
    assert max(curve("model", "gap_to_bayes")) < 1e-22
    assert curve("model") == approx(curve("bayes"))
    assert curve("model", "unparsable") == [0, 0]
    digits = {len(part) for b in server.received for part in re.findall(r"\.(\d+)", b["prompt"])}
    assert digits == {shown}


@pytest.mark.parametrize("chat", [False, True])
def test_unparsable_replies_are_counted_and_left_out_of_the_rest(server, chat):
    def only_where_positive(prompt):
        query = re.findall(r"Input: (\S+),", prompt)[-1]
        return "No idea." if query.startswith("-") else "The answer is 1.5." if chat else " 1.5"

    server.continues = only_where_positive
    prompts = {"kind": "prior", "k": [1], "count": 30}
    more = {"keep": ["predictions"], "compare_with": "model"}
    write(server, {"world": LINES, "prompts": prompts} | more, chat=chat)
    run_study()
    kept = [r for r in tables.read(Path("results/mine"), "predictions") if r["series"] == "model"]
    errors = np.array([(row["prediction"] - row["clean"]) ** 2 for row in kept])
    assert 5 < np.isnan(errors).sum() < 25
    assert curve("model", "unparsable") == approx([np.isnan(errors).mean()])
    assert curve("model") == approx([np.nanmean(errors)])
    assert curve("bayes", "gap_to_model") == approx(curve("model", "gap_to_bayes"))
    assert f"{np.isnan(errors).sum()} of 30" in verdicts()["model_is_bayes_optimal"]["evidence"]
    assert len(server.received) == 30


def test_a_model_that_answers_only_the_easy_prompts_does_not_beat_bayes(server):
    def only_near_zero(prompt):
        x = np.array(re.findall(r"Input: (\S+), (\S+)", prompt), float)
        return as_bayes_on_lines(prompt) if len(x) > 1 or np.abs(x).max() < 0.7 else "Hmm."

    server.continues = only_near_zero
    beats = {"kind": "below", "left": "model.risk", "right": "bayes.risk", "k": 0}
    claims = {"beats": beats, "later": beats | {"k": 1, "right": 100}}
    claims["fails_often"] = beats | {"left": 0.3, "right": "model.unparsable"}
    prompts = {"kind": "prior", "k": [0, 1], "count": 150}
    predictors = BOTH | {"model": {"kind": "language_model", "max_tokens": 20}}
    write(server, {"world": LINES, "prompts": prompts, "predictors": predictors, "claims": claims})
    run_study()
    found = {name: row["verdict"] for name, row in verdicts().items()}
    assert found == {"beats": "inconclusive", "later": "holds", "fails_often": "holds"}
    assert "only some of the prompts" in verdicts()["beats"]["evidence"]


def test_in_python_a_k_without_answers_stays_and_is_warned_of(server):
    server.continues = lambda prompt: " 1" if prompt.count("Input") > 1 else "Hmm."
    served = {"name": "stand-in", "context": 999, "chat": False, "server": server.url}
    task = dualicl.FixedTask(mu=[1, 0], w=[1, 0], k=[0, 1])
    with pytest.warns(UserWarning, match="left out.*100% at k = 0"):
        found = dualicl.risk_curve(LINES, task, {"kind": "language_model", "model": served})
    assert (found.k.tolist(), np.isnan(found.value).tolist()) == ([0, 1], [True, False])
    assert len(server.received) <= 200


def test_a_model_that_never_answers_has_no_risk_and_no_verdict(server):
    server.continues = lambda prompt: "Hmm."
    write(server, {"world": LINES, "prompts": {"kind": "prior", "k": [1], "count": 3}})
    run_study()
    assert curve("model", "unparsable") == [1]
    assert verdicts()["model_is_bayes_optimal"]["verdict"] == "not_applicable"


def prompted(name, **template):
    model = Model.model_validate({"name": name}, context=Context(folder=Path.cwd()))
    loading.load.cache_clear()
    return PromptedModel(model, Template(**template), None, Setup(device="cpu"))


def test_the_law_is_that_of_a_plain_pass_and_every_k_comes_from_one():
    name, labels, y = write_model(), ["a", "bc", "d"], np.array([[2, 0, 1, 1, 0, 2, 0]])
    predict = prompted(name, start="Go:", example=" {y}", labels=labels)
    read = []
    predict._own.loaded.network.register_forward_pre_hook(lambda _, a: read.append(a[0].numel()))
    laws = list(predict(Sequences(tuple(range(7)), np.zeros((1, 7, 0)), y)))
    # A token for each byte: the text, and at each k the "b" that "bc" needs.
    assert sum(read) <= len("<Go: d a bc bc a d ") + 7

    model = loaded(name)
    for k, law in enumerate(laws):
        before, logs = "Go:" + "".join(f" {labels[symbol]}" for symbol in y[0, :k]), []
        for label in labels:
            tokens = torch.tensor(model.tokenizer(f"{before} {label}").input_ids)
            each = model.network(tokens[None]).logits[0].log_softmax(-1)
            logs.append(sum(each[-n - 1, tokens[-n]].item() for n in range(1, len(label) + 2)))
        assert law.mean[:, 0] == approx(softmax(logs), abs=1e-4)
        assert 1 - law.unparsable[0] == approx(np.exp(logs).sum(), rel=1e-3)


def test_labels_that_merge_with_the_text_before_them_are_refused():
    predict = prompted(SMALLEST, start="Flips: th", example="{y}", labels=["e", "Q"])
    with pytest.raises(JobError, match="joins a label and the text before it"):
        predict(Sequences((0,), np.zeros((1, 1, 0)), np.zeros((1, 1), int)))


def test_chains_and_probing_metrics_work_and_a_long_prompt_is_named():
    chains = {"kind": "markov_mixture", "symbols": 3, "order": 1, "alpha": 0.5}
    prompts = {"kind": "prior", "k": [0, 5], "count": 4}
    experiment = {"world": chains, "prompts": prompts, "metrics": "order_sensitivity"}
    write_study(experiment | {"predictors": BOTH}, model=write_model())
    run_study()
    assert min(curve("model", "kl_to_bayes")) > 0 == curve("bayes", "order_sensitivity")[1]
    with pytest.raises(JobError, match="k = 5 is past the context"):
        run_study(set=["model.context=15"])


def test_a_model_that_others_are_compared_with_is_asked_first_and_once():
    other = {"kind": "language_model", "template": {"labels": ["H", "T"]}}
    experiment = {"world": COINS, "prompts": "prior", "compare_with": ["model", "other"]}
    write_study(experiment | {"predictors": BOTH | {"other": other}}, model=write_model())
    jobs = [job for job in prepare().pipeline.jobs.values() if job.stage == "evaluate"]
    waits = {job.label[6:]: sorted(set(job.inputs) - {"data"}) for job in jobs}
    both = ["replies of model", "replies of other"]
    assert waits == {"bayes": both, "model": [], "other": both[:1]}
