"""Risks that rare prompts carry: do our intervals cover them, and what does the search cost?

The true values come by another route, which shares no code with the product: dense formulas, and a
proposal that is learnt by the cross-entropy method.
"""

import statistics
import time
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax, stdtrit
from threadpoolctl import threadpool_limits
from verdicts import finish, report

import dualicl
from dualicl.core.noise import BATCHES
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.metrics.risk import Risk

SEEDS, BLOCK, BLOCKS, ROUNDS = 100, 20_000, 25, 6
CENTRES = np.array(dualicl.LinearMixture(arrangement="tetrahedron", delta=1).w)
BLEND = (2 * CENTRES[0] + CENTRES[1]) / np.linalg.norm(2 * CENTRES[0] + CENTRES[1])
#: δ, the task's mu and w, the metric, and k.
CASES = [(1e-5, BLEND, "retrieval_risk", [48, 64]), (1 / 256, CENTRES[0], "risk", [16, 32])]
Gaussian = tuple[np.ndarray, np.ndarray]  # a mean and a covariance


def draw(law: Gaussian, k: int, rng: np.random.Generator) -> Gaussian:
    """Σ x and Σ x x' over k inputs."""
    x = law[0] + rng.normal(size=(BLOCK, k, 3)) @ np.linalg.cholesky(law[1]).T
    return x.sum(axis=1), x.mT @ x


def log_density(law: Gaussian, k: int, total: np.ndarray, gram: np.ndarray) -> np.ndarray:
    mean, precision = law[0], np.linalg.inv(law[1])
    squares = (gram * precision).sum(axis=(1, 2)) - (2 * total - k * mean) @ precision @ mean
    return (k * np.linalg.slogdet(precision)[1] - squares) / 2


def true_risk(delta: float, task: np.ndarray, k: int) -> tuple[float, float]:
    """Against group 1's function, with its standard error."""
    rng, plain = np.random.default_rng(k), (task, np.eye(3))
    # A law of the examples and one of the query: the plain ones, and a first guess for each rival.
    proposals = [(plain, plain)]
    for rival in CENTRES[1:]:
        far, near = rival - task, CENTRES[0] - task
        covariance = np.linalg.inv(np.eye(3) + (np.outer(far, far) - np.outer(near, near)) / 2)
        mean = covariance @ (task + (rival - CENTRES[0]) / 2)
        proposals.append(((mean, covariance), (task, 3 * np.eye(3))))

    def weighted_losses(examples: Gaussian, queries: Gaussian) -> tuple[Any, ...]:
        of_examples, of_query = draw(examples, k, rng), draw(queries, 1, rng)
        (total, gram), query = of_examples, of_query[0]
        misses = CENTRES - task
        shifted = np.linalg.solve(np.eye(3) + delta * gram, misses.T[None])
        gaps = ((total + query) / (k + 1))[:, None] - CENTRES
        evidence = (k + 1) * (gaps**2).sum(axis=2) / (1 + (k + 1) * delta)
        evidence += (misses.T * (gram @ shifted)).sum(axis=1)
        weights = softmax(-evidence / 2, axis=1)
        loss = (((shifted @ weights[..., None])[..., 0] - misses[0]) * query).sum(axis=1) ** 2
        logs = [
            log_density(a, k, *of_examples) + log_density(b, 1, *of_query) for a, b in proposals
        ]
        loss *= np.exp(logs[0] - logsumexp(logs, axis=0))
        return loss, weights, of_examples, of_query

    def fitted(mass: np.ndarray, count: int, total: np.ndarray, gram: np.ndarray) -> Gaussian:
        mean, second = (np.average(part, 0, mass) / count for part in (total, gram))
        return mean, second - np.outer(mean, mean)

    for _ in range(ROUNDS):
        for rival in (1, 2, 3):
            loss, weights, of_examples, of_query = weighted_losses(*proposals[rival])
            mass = loss * weights[:, rival] + 1e-300
            mean, covariance = fitted(mass, 1, *of_query)
            proposals[rival] = fitted(mass, k, *of_examples), (mean, covariance + np.eye(3) / 2)
    means = [sum(weighted_losses(*each)[0].mean() for each in proposals) for _ in range(BLOCKS)]
    return statistics.fmean(means), statistics.stdev(means) / BLOCKS**0.5


def coverage(delta: float, task: np.ndarray, metric: str, ks: list[int]) -> None:
    truths, errors = np.array([true_risk(delta, task, k) for k in ks]).T
    world = dualicl.LinearMixture(arrangement="tetrahedron", delta=delta)
    for k, truth, error in zip(ks, truths, errors, strict=True):
        print(f"δ = {delta:.3g}, {metric} at k = {k}: {truth:.4g} ± {error:.1g}")
    for form in ("statistics", "sequences"):
        prompts = dualicl.FixedTask(mu=task, w=task, target_group=1, k=ks, form=form)
        curves = [dualicl.risk_curve(world, prompts, metric=metric, seed=s) for s in range(SEEDS)]
        _, values, stderrs = np.moveaxis(np.array(curves), 1, 0)
        covered = (np.abs(values - truths) <= stdtrit(BATCHES - 1, 0.975) * stderrs).mean(axis=0)
        for k, share, error in zip(ks, covered, stderrs.max(axis=0) / truths, strict=True):
            report(f"{form}, k = {k}: % covered", 100 * share, at_least=90)
            report("  its largest error, in %", 100 * error, at_most=10)


def cost(title: str, world: Any, prompts: Any, form: Any) -> None:
    def seconds(sought: Any) -> float:
        started = time.process_time()
        score(prompts.blocks(0, form, sought), Engine(world).predict, [Risk()], {})
        return time.process_time() - started

    ratio = statistics.median(seconds(world) / seconds(None) for _ in range(7))
    report(f"{title}, {form}", ratio, at_most=1.5)


def costs() -> None:
    print("Time of an ordinary curve, with the search for rare prompts over that without")
    tetrahedron = dualicl.LinearMixture(arrangement="tetrahedron", delta=1 / 16)
    ascent = dualicl.LinearMixture(
        arrangement="early_ascent", d=3, sigma_mu=0.05, sigma_w=0.05, sigma_y=2
    )
    doubling = {"to": 2**17, "spacing": "doubling"}
    misleading = dualicl.FixedTask(mu=ascent.mu[0], w=ascent.w[1], k=doubling)
    for form in ("statistics", "sequences"):
        cost("A fixed task", tetrahedron, dualicl.FixedTask(mu=BLEND, w=BLEND), form)
        biased = dualicl.FixedTask(mu=BLEND, w=BLEND, target_group=1)
        cost("With a target group", tetrahedron, biased, form)
        cost("The prior", tetrahedron, dualicl.Prior(world=tetrahedron), form)
    cost("Early ascent", ascent, misleading, "statistics")


if __name__ == "__main__":
    with threadpool_limits(1):
        for case in CASES:
            coverage(*case)
        costs()
    finish()
