"""The settings that the tests of bounds share, and the measured risks to compare with."""

import numpy as np

from dualicl.bounds.shared.curve import curve
from dualicl.core.loader import kinds, load
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.metrics.retrieval_risk import RetrievalRisk
from dualicl.metrics.risk import Risk
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture

SEED = 0

THEOREMS = [kind for kind in kinds("bounds") if kind != "python"]


def unit(vectors):
    vectors = np.array(vectors, dtype=float)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def tetrahedron(delta, k=(0,), **task):
    world = LinearMixture(arrangement="tetrahedron", delta=delta)
    blend = unit(np.array([2, 1, 0.2, 0]) @ world.w)
    return world, FixedTask(**{"mu": blend, "w": blend, "k": k} | task)


def early_ascent(d, k=(0,), **task):
    world = LinearMixture(arrangement="early_ascent", d=d, sigma_mu=0.05, sigma_w=0.05, sigma_y=2)
    return world, FixedTask(mu=world.mu[0], w=world.mu[0], k=k, **task)


def opposites(delta, k=(0,), **task):
    centres = [[1, 0, 0], [-1, 0, 0]]
    world = LinearMixture(mu=centres, w=centres, delta=delta)
    return world, FixedTask(**{"mu": centres[0], "w": [0, 0, 0], "k": k} | task)


def changed(world, **changes):
    return LinearMixture(**world.changed(changes))


def run(kind, world, task, target=1):
    return curve(load("bounds", kind), world, task, target, task.blocks(SEED, "statistics"))


def values(kind, world, task, target=1):
    return np.array([e.value for e in run(kind, world, task, target).values.values()])


def measure(world, task, target=1):
    """metric -> k -> estimate for the Bayes predictor, on the prompts that `run` uses."""
    metrics = [Risk(), RetrievalRisk(world=world, group=target)]
    found = score(task.blocks(SEED, "statistics"), Engine(world).predict, metrics, {})
    return {metric.kind: {k: found[metric.kind, k] for k in task.k} for metric in metrics}


def risks(world, task, metric="risk"):
    return np.array([e.value for e in measure(world, task)[metric].values()])
