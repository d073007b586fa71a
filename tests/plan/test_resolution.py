"""What `dualicl plan` says that a claim can decide, against how often such claims are decided."""

import re

import numpy as np
import pytest
from examples import EXPERIMENT
from in_process import dualicl, run_study, write_study
from texts import write_datasets

from dualicl.claims.shared.logic import Level, Verdict, positive, tail_for
from dualicl.claims.shared.sample_size import SeedPool
from dualicl.core.moments import Moments

BELOW = {"kind": "below", "left": "bayes.risk", "right": 1}


def promised():
    return dict(re.findall(r"The claim mine\.(\w+) (.*)\.", dualicl("plan")))


def size(words):
    return float(re.search(r"about ([\d.]+)", words)[1])


def test_that_difference_is_decided_four_times_in_five():
    prompts = EXPERIMENT["prompts"] | {"k": [0, 1, 2], "count": 400}
    claims = {"one": BELOW | {"k": 0}, "three": BELOW, "mean": BELOW | {"mean_over_k": True}}
    claims["fact"] = BELOW | {"left": "diagnosis.best_k"}
    claims["turns"] = {"kind": "turns", "of": "bayes.risk", "shape": "dip"}
    experiment = {"world": EXPERIMENT["world"], "prompts": prompts, "claims": claims}
    write_study(experiment | {"diagnosis": True})
    said = promised()
    assert said["one"] == said["mean"] != said["three"] == said["turns"]
    assert "standard deviations of one prompt's score (400 prompts, 3 comparisons)" in said["three"]
    assert said["fact"] == "has no error that is known before the run"

    rng, decided, level = np.random.default_rng(0), [], Level(tail_for(3), SeedPool())
    for _ in range(400):
        moments = Moments()
        moments.add(rng.normal(size(said["three"]), 1, 400))
        decided.append(positive(moments.estimate("s"), level, 1, "").verdict == Verdict.HOLDS)
    assert np.mean(decided) == pytest.approx(0.8, abs=0.07)


def test_the_seeds_of_trained_models_count_unless_each_is_judged_alone():
    claim = BELOW | {"left": "net.risk", "right": "bayes.risk"}
    experiment = {key: EXPERIMENT[key] for key in ("world", "prompts")}
    experiment["predictors"] = {"bayes": "bayes", "net": {"kind": "transformer", "seeds": 3}}
    write_study(experiment | {"claims": {"recipe": claim, "each": claim | {"each_seed": True}}})
    said = promised()
    assert "3 seeds" in said["recipe"]
    assert size(said["each"]) < size(said["recipe"]) / 2


def test_in_text_it_is_in_the_scores_units_and_few_seeds_or_queries_limit_it():
    def said(**prompts):
        claim = {"kind": "below", "left": 0.2, "right": "most.accuracy"}
        probability = claim | {"right": "most.right_probability"}
        write_study(
            {
                "world": {"kind": "dataset", "name": "sick"},
                "prompts": {"kind": "demonstrations", "k": 2, **prompts},
                "predictors": {"most": "majority"},
                "claims": {"a": claim, "p": {"kind": "all_of", "claims": [probability]}},
            }
        )
        return promised()

    write_datasets()
    many, few = said(seeds=20, count=20), said(seeds=2, count=200)
    assert "(40 prompts, 20 seeds)" in many["a"]  # the test split has no more
    assert size(many["p"]) < size(many["a"]) < 0.3 < size(few["a"])
    run_study()
    assert not promised()
