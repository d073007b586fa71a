"""Worlds, prompts and studies that several test files use."""

import copy

import numpy as np
import yaml

from dualicl.core.context import Context
from dualicl.core.loader import load
from dualicl.plan.includes import read_with_includes
from dualicl.plan.pipeline import plan
from dualicl.plan.study import StudyFile, read_study
from dualicl.plan.variation import with_value
from dualicl.worlds.linear_mixture import LinearMixture

EXPERIMENT = {
    "world": {
        "kind": "linear_mixture",
        "mu": [[1, 0], [-1, 0]],
        "w": [[0, 1], [0, -1]],
        "weights": [0.3, 0.7],
        "sigma_mu": 0.5,
        "sigma_w": 0.0625,
        "sigma_x": 1,
        "sigma_y": 2,
    },
    "prompts": {"kind": "fixed_task", "mu": [1, 0], "w": [0.6, 0.8], "k": [0, 1, 4], "count": 300},
    "predictors": {"bayes": {"kind": "bayes"}, "net": {"kind": "transformer", "steps": 10}},
    "bounds": ["theorem_5_1"],
    "diagnosis": False,
    "claims": {},
}


def study(changes=None, **top):
    """A one-experiment study; `changes` maps dotted paths within the experiment to values."""
    experiment = copy.deepcopy(EXPERIMENT)
    for path, value in (changes or {}).items():
        experiment = with_value(experiment, path.split("."), value)
    return {"experiments": {"mine": experiment}, **top}


def planned(folder, content, **settings):
    path = folder / "study.yaml"
    text = content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
    path.write_text(text, encoding="utf-8")
    return plan(read_study(path, settings))


def random_world(rng, d, groups, **fixed):
    noises = {name: rng.uniform(0.3, 2) for name in ("sigma_mu", "sigma_w", "sigma_x", "sigma_y")}
    return LinearMixture(
        mu=rng.normal(size=(groups, d)),
        w=rng.normal(size=(groups, d)),
        weights=rng.dirichlet(np.full(groups, 2.0)),
        **(noises | fixed),
    )


def tetrahedron(delta):
    return LinearMixture(arrangement="tetrahedron", delta=delta)


def prompts_for(world, **keys):
    return load("prompts", keys, Context(world=world))


def written_experiments(path):
    """Those of the study file and of the files that it includes, not yet validated."""
    defaults = {key: field.default for key, field in StudyFile.model_fields.items()}
    return read_with_includes(path, defaults).data["experiments"]
