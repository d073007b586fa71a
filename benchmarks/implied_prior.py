"""Fits the implied prior to Bayes's predictions on random lopsided priors, on one thread."""

import time

import numpy as np
from threadpoolctl import threadpool_limits
from verdicts import finish, report

import dualicl
from dualicl.implied.linear_mixture import centre_distance

WORLDS, PROMPTS, LENGTH = 100, 400, 16
#: The search was tuned on the seeds below this one.
FIRST_SEED = 1000
LEAST_WEIGHT, LEAST_DISTANCE = 0.03, 1.0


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


def trial(seed: int) -> tuple[bool, float, float, float]:
    """Whether it finds the number of groups; its error, its unexplained share and its seconds."""
    world = random_world(np.random.default_rng(seed))
    x, y, _ = dualicl.sample(world, PROMPTS, LENGTH, seed)
    bayes = [dualicl.posterior(world, x[:, : k + 1], y[:, :k]).prediction for k in range(LENGTH)]
    started = time.process_time()
    found = dualicl.implied_prior(x, y, np.transpose(bayes))
    seconds, is_right = time.process_time() - started, found.world.groups == world.groups
    return is_right, centre_distance(found.world, world), found.unexplained, seconds


def main() -> None:
    right, errors, unexplained, seconds = np.array(
        [trial(seed) for seed in range(FIRST_SEED, FIRST_SEED + WORLDS)]
    ).T
    print(f"Implied priors of {WORLDS} worlds; the median takes {np.median(seconds):.1f} s")
    report("share with the right groups", right.mean(), at_least=1)
    report("largest error of a centre of w", errors.max(), at_most=0.05)
    report("largest share unexplained", unexplained.max(), at_most=0.001)
    report("longest fit, seconds", seconds.max(), at_most=60)
    finish()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
