"""Whether the implied prior recovers a known one, and whether its intervals cover refits.

It runs on one thread.
"""

import argparse
import time
from collections import defaultdict
from itertools import permutations
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits
from verdicts import finish, report

import dualicl
from dualicl.implied.linear_mixture import centre_distance

WORLDS, PROMPTS, LENGTH = 100, 400, 16
#: The search was tuned on the seeds below this one.
FIRST_SEED = 1000
LEAST_WEIGHT, LEAST_DISTANCE = 0.03, 1.0
#: Each predictor is fitted on new prompts from each of these seeds, of this size.
SETS, SET_PROMPTS, SET_LENGTH = range(3000, 3006), 200, 10
TWO = {"mu": [[1, 0], [-1, 0]], "w": [[0, -1], [0, 1]]}
#: The world of each predictor, and how far it strays from Bayes.
NEAR_BAYES = {
    "two equal groups": (dualicl.LinearMixture(**TWO, sigma_mu=0.25, sigma_w=0.25, sigma_y=2), 0.2),
    "overlapping inputs": (dualicl.LinearMixture(**TWO, sigma_mu=3, sigma_w=0.5, sigma_y=1), 0.15),
    "two coins": (dualicl.MarkovMixture(order=0, alpha=[[[6, 2]], [[2, 5]]]), 0.3),
}


def random_world(rng: np.random.Generator) -> dualicl.LinearMixture:
    d = int(rng.integers(1, 7))
    groups = int(rng.integers(1, 7 if d > 1 else 4))
    while True:
        w = rng.uniform(1, 3) * rng.normal(size=(groups, d))
        if (np.linalg.norm(w[:, None] - w, axis=2) + np.eye(groups)).min() >= LEAST_DISTANCE:
            break
    return dualicl.LinearMixture(
        mu=rng.choice([0, 0.7, 1.5, 3]) * rng.normal(size=(groups, d)),
        w=w,
        weights=LEAST_WEIGHT + (1 - groups * LEAST_WEIGHT) * rng.dirichlet(np.ones(groups)),
        **{key: rng.uniform(0.05, 0.5) for key in ("sigma_mu", "sigma_w")},
        **{key: rng.uniform(0.3, 2) for key in ("sigma_x", "sigma_y")},
    )


def bayes(world: dualicl.LinearMixture, x: Any, y: Any) -> Any:
    each = (dualicl.posterior(world, x[:, : k + 1], y[:, :k]) for k in range(y.shape[1]))
    return np.transpose([posterior.prediction for posterior in each])


def trial(seed: int) -> tuple[bool, float, float]:
    """Whether it finds the number of groups; its error, and its unexplained share."""
    world = random_world(np.random.default_rng(seed))
    x, y, _ = dualicl.sample(world, PROMPTS, LENGTH, seed)
    found = dualicl.implied_prior(x, y, bayes(world, x, y))
    is_right = found.world.groups == world.groups
    return is_right, centre_distance(found.world, world), found.unexplained


def recovery() -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + WORLDS)
    right, errors, unexplained = np.array([trial(seed) for seed in seeds]).T
    print(f"Implied priors of Bayes in {WORLDS} worlds")
    report("share with the right groups", right.mean(), at_least=1)
    report("largest error of a centre of w", errors.max(), at_most=0.05)
    report("largest share unexplained", unexplained.max(), at_most=0.001)


def near_bayes_fit(world: Any, stray: float, seed: int) -> Any:
    """Like a network's, the predictor's errors are a smooth function of the prompt."""
    x, y, _ = dualicl.sample(world, SET_PROMPTS, SET_LENGTH, seed)
    if world.kind == "markov_mixture":
        laws = np.stack(
            [dualicl.posterior(world, y[:, :k]).prediction for k in range(SET_LENGTH)], 1
        )
        latest = np.pad(2 * y - 1, ((0, 0), (2, 0)))[:, :-2]
        laws[..., 1] *= np.exp(stray * np.sin(latest + 7 * laws[..., 1]))
        laws /= laws.sum(axis=2, keepdims=True)
        return dualicl.implied_chains(y, laws, discount=True, true_prior=world)
    exact, mean = bayes(world, x, y), x.cumsum(axis=1) / np.arange(1, SET_LENGTH + 1)[:, None]
    error = np.sin(mean @ [2, 1] + 1) * x[..., 1] + np.tanh(exact) - 0.6 * exact
    return dualicl.implied_prior(x, y, exact + stray * exact.std() * error, true_prior=world)


def covered(fit: Any, other: Any) -> dict[tuple[str, str], Any]:
    """The share of the other's numbers in each interval. Groups are paired by their centres."""
    key = "w" if "w" in fit.intervals else "alpha"
    ours, theirs = (each.intervals[key].value for each in (fit, other))
    if key == "alpha":
        ours, theirs = (a[:, 0] / a.sum(axis=2) for a in (ours, theirs))
    own, paired = linear_sum_assignment(cdist(ours, theirs))
    shares = {}
    for name, (_, low, high) in fit.intervals.items():
        value = other.intervals[name].value
        if name in ("weights", "mu", "w", "alpha"):
            value, low, high = value[paired], low[own], high[own]
        shares["sigmas" if "sigma" in name else name, name] = np.mean(
            (low <= value) & (value <= high)
        )
    for name, estimate in fit.measures.items():
        difference = estimate.value - other.measures[name].value
        shares["measures", name] = abs(difference) <= 2**0.5 * estimate.noise.half_width(0.025)
    return shares


def coverage() -> None:
    pooled, seconds = [], []
    for title, (world, stray) in NEAR_BAYES.items():
        started = time.process_time()
        fits = [near_bayes_fit(world, stray, seed) for seed in SETS]
        seconds.append((time.process_time() - started) / len(SETS))
        print(f"{title}, {seconds[-1]:.1f} s a fit. The first: {fits[0].summary}")
        print("  largest weights:", *(f"{fit.world.weights[0]:.2f}" for fit in fits))
        print("  widths:", *(f"{np.ptp(fit.intervals['weights'][1:], 0)[0]:.2f}" for fit in fits))
        own = defaultdict(list)
        for pair in permutations(fits, 2):
            for (sort, _), share in covered(*pair).items():
                own[sort].append(share)
        print("  covered:", ", ".join(f"{sort} {np.mean(own[sort]):.2f}" for sort in own))
        pooled += map(np.mean, own.values())
    # The pairs share a few fits, so a single share is too noisy for a target.
    report("mean share of refits covered", float(np.mean(pooled)), at_least=0.9)
    report("slowest predictor, seconds a fit", max(seconds), at_most=60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage", action="store_true", help="only the check of the intervals")
    if not parser.parse_args().coverage:
        recovery()
    coverage()
    finish()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
