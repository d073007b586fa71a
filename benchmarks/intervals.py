"""Whether errors are honest: how often intervals cover, and claims on their boundary are decided.

Each row repeats a small study on fresh seeds. The truth is known in closed form or by symmetry.
"""

import sys
from collections.abc import Callable, Iterator

import numpy as np
from verdicts import finish, report

from dualicl.claims.shared.logic import ERROR_PER_CLAIM, tail_for
from dualicl.core.estimate import Estimate, mean_over_k, mean_over_seeds, mean_over_tasks
from dualicl.core.loader import load
from dualicl.core.moments import Moments
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.evaluation.text_scoring import clustered
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture

REPEATS = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
#: Each yields (name, estimate minus the truth).
Study = Callable[[int], Iterator[tuple[str, Estimate]]]


def one_group(seed: int) -> Iterator[tuple[str, Estimate]]:
    """At k = 0 Bayes predicts with the centre, so the risk is a Gaussian second moment."""
    task = FixedTask(mu=[0.5, -1], w=[1, 2], tau_x=[1.5, 0.5], k=[0], count=2000)
    second_moment = np.outer(task.mu, task.mu) + np.diag(task.input_sd**2)
    found, truths = [], []
    for centre in ([0.0, 1.0], [0.25, 0.75]):
        world = LinearMixture(mu=[[0, 0]], w=[centre], sigma_mu=0.5, sigma_w=0.7, sigma_y=2)
        predict = load("predictors", {"kind": "bayes", "world": world}).build(Setup())
        blocks = task.blocks(seed, "sequences")
        found.append(score(blocks, predict, [load("metrics", "risk")], {})["risk", 0])
        miss = np.subtract(centre, task.w)
        truths.append(miss @ second_moment @ miss)
    (a, b), (true_a, true_b) = found, truths
    yield "a plain mean", a.minus(Estimate(true_a))
    yield "a paired difference", a.minus(b).minus(Estimate(true_a - true_b))
    yield "a ratio", a.over(b).minus(Estimate(true_a / true_b))
    yield "a mean of two", mean_over_k(found).minus(Estimate(sum(truths) / 2))


def mean_of(samples: np.ndarray) -> Estimate:
    moments = Moments()
    moments.add(samples)
    return moments.estimate("prompts")


def few_seeds(seed: int) -> Iterator[tuple[str, Estimate]]:
    rng = np.random.default_rng(seed)
    prompts = rng.normal(size=400)
    for spread in (0.05, 0.5):
        models = [mean_of(prompts + spread * rng.normal()) for _ in range(3)]
        yield (
            f"3 training seeds, {spread / 0.05:g} times the prompts' error",
            mean_over_seeds(models),
        )
    yield "a share of 0.01, on 400 prompts", mean_of(rng.random(400) < 0.01).minus(Estimate(0.01))
    query, turn = np.arange(100), np.repeat(range(5), 20)
    for spread in (0, 0.25, 1):
        values = rng.normal(size=100) + spread * rng.normal(size=5)[turn]
        yield f"text, 5 seeds that differ by {spread}", clustered(values, query, turn, "text")
    tasks = [rng.normal(size=100) + rng.normal(size=5)[turn], *(0.2 * rng.normal(size=(5, 100)))]
    found = [clustered(values, query, turn, str(task)) for task, values in enumerate(tasks)]
    yield "text, 6 tasks of which one is noisy", mean_over_tasks(found)


def measure(study: Study, most: float) -> None:
    errors: dict[str, list[Estimate]] = {}
    for seed in range(REPEATS):
        for name, error in study(seed):
            errors.setdefault(name, []).append(error)
    for name, found in errors.items():
        covered, wrong = (
            100 * np.mean([abs(e.value) <= e.noise.half_width(tail) for e in found])
            for tail in (0.025, tail_for(1))
        )
        print(name)
        report("% covered by the 95% interval", covered, 92, most)
        # The promise, and three standard errors of this count.
        allowed = ERROR_PER_CLAIM + 3 * (ERROR_PER_CLAIM / REPEATS) ** 0.5
        report("% decided on the boundary", 100 - wrong, at_most=round(100 * allowed, 1))


if __name__ == "__main__":
    measure(one_group, 98)
    measure(few_seeds, 100)  # these are meant to err on the safe side
    finish()
