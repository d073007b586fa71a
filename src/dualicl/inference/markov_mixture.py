"""The exact posterior of a mixture of Markov chains, from counts (docs/distributions.md)."""

from collections.abc import Callable, Iterator

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import Categorical, Prediction
from dualicl.inference.base import ClassPosterior
from dualicl.worlds.markov_mixture import MarkovMixture
from dualicl.worlds.shared.contexts import Tally


def check(world: MarkovMixture) -> None:
    """Every such world has a posterior."""


def offers(world: MarkovMixture) -> tuple[type, ...]:
    return Categorical, ClassPosterior


def predictor(world: MarkovMixture, seed: int) -> Callable[[Sequences], Iterator[Prediction]]:
    return lambda prompts: map(ClassPosterior.predictive, _posteriors(world, prompts))


def _posteriors(world: MarkovMixture, prompts: Sequences) -> Iterator[ClassPosterior]:
    alpha, centres, count = np.array(world.alpha), world.mean_chains, len(prompts.y)
    totals, every, wanted = alpha.sum(axis=2), np.arange(count), set(prompts.ks)
    tally, log_likelihood = Tally(count, *alpha.shape[1:]), np.zeros((world.groups, count))
    for k in range(prompts.ks[-1] + 1):
        context, counts = tally.context, tally.counts
        total = totals[:, context] + counts.sum(axis=1)
        if k in wanted:
            shifted = (alpha[:, context] + counts) / total[..., None]
            yield ClassPosterior(world.shares, log_likelihood, centres[:, context], shifted)
        if k < prompts.ks[-1]:
            symbol = prompts.y[:, k]
            chance = (alpha[:, context, symbol] + counts[every, symbol]) / total
            log_likelihood = log_likelihood + np.log(chance)
            tally.read(symbol)
