"""The mixture of Dirichlet coins, dice or chains whose posterior best gives some distributions."""

import math

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.implied.chain_model import LARGEST_LOG, LEAST_LOG, ChainSearch, Prior, Rows
from dualicl.implied.refits import Fits
from dualicl.implied.result import (
    LEAST_PROMPTS,
    ImpliedPrior,
    Interval,
    check_counts,
    doubtful_groups,
    in_words,
    summary,
)
from dualicl.worlds.markov_mixture import MarkovMixture

#: Of contexts times symbols.
MAX_CELLS = 36
MAX_K = 256
#: Of rows times the largest k, which the rows hold.
MAX_VALUES = 20_000_000
#: Of the histogram of a coin's bias that a figure draws.
BINS = 25
#: What a fit says of its prior. The first two are of the probability of symbol 0 in context 0.
MEASURES = ("prior_mean", "prior_sd", "prior_discount")
WITHOUT_DISCOUNT = "prior_unexplained_without_discount"
DISTANCE = "prior_distance"


def check_size(prompts: int, ks: Array, symbols: int, order: int, groups: int | None) -> None:
    check_counts(prompts, groups)
    if order >= MAX_CELLS or (cells := symbols ** (order + 1)) > MAX_CELLS:
        raise ValueError(
            f"a table of {symbols}^{order} contexts by {symbols} symbols is past the limit of "
            f"{MAX_CELLS} entries for an implied prior"
        )
    if ks[-1] > MAX_K:
        raise ValueError(f"k = {ks[-1]:,} is past the limit of {MAX_K} for an implied prior")
    if not ks[-1]:
        raise ValueError("an implied prior needs predictions after some symbols, at a k above 0")
    if prompts // 2 * len(ks) < (needed := 3 * (groups or 1) * (cells + 2)):
        raise ValueError(f"that many parameters need at least {2 * needed:,} predictions")


def fit_chain_mixture(
    y: Array,
    ks: Array,
    probabilities: Floats,
    order: int,
    groups: int | None,
    discounted: bool,
    seed: int,
    truth: MarkovMixture | None = None,
) -> ImpliedPrior:
    """`probabilities` is (prompts, k, symbols). A discount is judged against a fit without one."""
    symbols = probabilities.shape[2]
    check_size(len(y), ks, symbols, order, groups)
    rng, shape = np.random.default_rng(seed), (symbols**order, symbols)
    most = max(MAX_VALUES // (len(ks) * ks[-1] * symbols), LEAST_PROMPTS)
    used = rng.permutation(len(y))[:most]
    rows = Rows.of(y[used], ks, probabilities[used], shape[0])

    def fitted(with_discount: bool) -> Fits[Prior, Rows]:
        return Fits(
            rows, lambda some, _: ChainSearch(some, shape, with_discount, rng), groups, seed
        )

    def world(prior: Prior) -> MarkovMixture:
        keys = {"order": order, "alpha": np.exp(prior.log_alpha), "weights": prior.weights}
        return MarkovMixture.model_validate(keys)

    fits = fitted(discounted)
    intervals = fits.intervals(
        lambda prior: {"alpha": np.exp(prior.log_alpha)},
        lambda prior: {"discount": prior.discount, "density": densities(world(prior)).sum(axis=0)},
    )
    measures = {
        "prior_groups": fits.estimate(lambda prior: len(prior.logits)),
        "prior_mean": fits.estimate(lambda prior: _moments(prior)[0]),
        "prior_sd": fits.estimate(lambda prior: _moments(prior)[1]),
        "prior_discount": fits.estimate(lambda prior: prior.discount),
    }
    if discounted:
        measures[WITHOUT_DISCOUNT] = fitted(False).unexplained()
    if truth:
        with np.errstate(divide="ignore"):  # a weight may be 0
            exact = Prior(np.log(truth.shares), np.log(truth.alpha), np.zeros(0))
        measures |= fits.beside_truth(exact.response(fits.judging).residuals)
        measures[DISTANCE] = fits.estimate(lambda prior: chain_distance(world(prior), truth))
    measures["prior_unexplained"] = share = fits.unexplained()
    family = (
        "such prior" if groups else "Markov mixture" if order else "mixture of Dirichlet priors"
    )
    further = f" and a discount of {in_words(intervals['discount'])}" if discounted else ""
    return ImpliedPrior(
        world(fits.prior),
        share.value,
        share.stderr,
        fits.by_groups,
        summary(intervals["groups"], measures, family, further),
        _unidentified(fits.prior, fits.known, intervals["weights"]),
        fits.prior.discount,
        measures,
        intervals,
    )


def _moments(prior: Prior) -> tuple[float, float]:
    """The mean and the standard deviation of the probability of symbol 0 in context 0."""
    alpha = np.exp(prior.log_alpha[:, 0])
    total = alpha.sum(axis=1)
    means = alpha[:, 0] / total
    mean = prior.weights @ means
    variance = prior.weights @ (means * (1 - means) / (total + 1) + (means - mean) ** 2)
    return float(mean), math.sqrt(variance)


def densities(world: MarkovMixture) -> Floats:
    """(groups, bins): each group's part of the density of that probability."""
    return BINS * np.diff(cumulative_shares(world, np.linspace(0, 1, BINS + 1))[:, 0])


def cumulative_shares(world: MarkovMixture, edges: Floats) -> Floats:
    """(groups, cells, edges): each group's weight on probabilities of at most each edge."""
    from scipy.special import betainc

    alpha = np.array(world.alpha)
    own, rest = (
        p.reshape(len(p), -1, 1) for p in (alpha, alpha.sum(axis=2, keepdims=True) - alpha)
    )
    return world.shares[:, None, None] * betainc(own, rest, edges)


def chain_distance(one: MarkovMixture, other: MarkovMixture) -> float:
    """The earth mover's distance between their distributions of a cell, at the worst one."""
    middles = (np.arange(2000) + 0.5) / 2000
    ours, theirs = (cumulative_shares(world, middles).sum(axis=0) for world in (one, other))
    return float(np.abs(ours - theirs).mean(axis=1).max())


def _unidentified(prior: Prior, rows: Rows, weights: Interval) -> tuple[str, ...]:
    extreme = (prior.log_alpha < LEAST_LOG + 1) | (prior.log_alpha > LARGEST_LOG - 1)
    said = [
        f"Group {group + 1} has an alpha at the end of the range, so it stands for a fixed "
        "probability or for pure repetition."
        for group in np.flatnonzero(extreme.any(axis=(1, 2)))
    ]
    overlap = (
        "Short sequences show only the prior's first moments, so groups that overlap can be traded "
        "against each other."
    )
    return (*said, *doubtful_groups(prior, rows, weights), overlap)
