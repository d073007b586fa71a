"""The mixture of Dirichlet coins, dice or chains whose posterior best gives some laws."""

import math

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.records import Array, Floats
from dualicl.implied.chain_model import LARGEST_LOG, LEAST_LOG, Prior, Rows
from dualicl.implied.chain_search import ChainSearch
from dualicl.implied.result import LEAST_PROMPTS, ImpliedPrior, check_counts, summary, unseen_groups
from dualicl.implied.search import refined
from dualicl.worlds.markov_mixture import MarkovMixture

#: Of contexts times symbols.
MAX_CELLS = 36
MAX_K, SEARCHED_GROUPS = 256, 6
#: Of rows times the largest k, which the rows hold.
MAX_VALUES = 20_000_000
#: The prompts are split into so many parts, whose own fits give the standard errors.
PARTS = 5
#: What a fit says of its prior. The first two are of the probability of symbol 0 in context 0.
MEASURES = ("prior_mean", "prior_sd", "prior_discount")
WITHOUT_DISCOUNT = "prior_unexplained_without_discount"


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
    y: Array, ks: Array, laws: Floats, order: int, groups: int | None, discounted: bool, seed: int
) -> ImpliedPrior:
    """`laws` is (prompts, k, symbols). A discount is judged against a fit without one."""
    symbols = laws.shape[2]
    check_size(len(y), ks, symbols, order, groups)
    rng, shape = np.random.default_rng(seed), (symbols**order, symbols)
    most = max(MAX_VALUES // (len(ks) * ks[-1] * symbols), LEAST_PROMPTS)
    used = rng.permutation(len(y))[:most]
    rows = Rows.of(y[used], ks, laws[used], shape[0])
    search = ChainSearch(rows, shape, discounted, rng)
    prior, known = search.best(groups, SEARCHED_GROUPS)
    prior = prior.with_groups(np.argsort(-prior.logits, kind="stable"))
    share, stderr = search.unexplained(prior)

    measures = dict(zip(MEASURES, _measures(prior, known), strict=True))
    if discounted:
        plain = fit_chain_mixture(y, ks, laws, order, groups, False, seed)
        measures[WITHOUT_DISCOUNT] = plain.estimate
    world = MarkovMixture.model_validate(
        {"order": order, "alpha": np.exp(prior.log_alpha), "weights": prior.weights}
    )
    family = (
        "such prior" if groups else "Markov mixture" if order else "mixture of Dirichlet priors"
    )
    further = f" and a discount of {prior.discount:.3g}" * discounted
    words = summary(world.groups, share, family, further), _unidentified(prior, known)
    return ImpliedPrior(world, share, stderr, search.by_groups, *words, prior.discount, measures)


def _measures(prior: Prior, rows: Rows) -> list[Estimate]:
    def values(fit: Prior) -> list[float]:
        alpha = np.exp(fit.log_alpha[:, 0])
        total = alpha.sum(axis=1)
        means = alpha[:, 0] / total
        mean = fit.weights @ means
        variance = fit.weights @ (means * (1 - means) / (total + 1) + (means - mean) ** 2)
        return [float(mean), math.sqrt(variance), fit.discount]

    part = np.unique(rows.prompt, return_inverse=True)[1] % PARTS
    each = [values(refined(prior, rows.where(part == number)).prior) for number in range(PARTS)]
    errors = np.std(each, axis=0, ddof=1) / math.sqrt(PARTS)
    return [Estimate(*pair) for pair in zip(values(prior), errors.tolist(), strict=True)]


def cumulative_shares(world: MarkovMixture, edges: Floats) -> Floats:
    """(groups, cells, edges): each group's weight on probabilities of at most each edge."""
    from scipy.special import betainc

    alpha = np.array(world.alpha)
    own, rest = (
        p.reshape(len(p), -1, 1) for p in (alpha, alpha.sum(axis=2, keepdims=True) - alpha)
    )
    return world.shares[:, None, None] * betainc(own, rest, edges)


def chain_distance(one: MarkovMixture, other: MarkovMixture) -> float:
    """The earth mover's distance between their laws of a probability, at the worst cell."""
    middles = (np.arange(2000) + 0.5) / 2000
    ours, theirs = (cumulative_shares(world, middles).sum(axis=0) for world in (one, other))
    return float(np.abs(ours - theirs).mean(axis=1).max())


def _unidentified(prior: Prior, rows: Rows) -> tuple[str, ...]:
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
    return (*said, *unseen_groups(prior, rows), overlap)
