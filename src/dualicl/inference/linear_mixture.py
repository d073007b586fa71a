"""The exact posterior of the linear-mixture world (docs/mathematics.md).

It is computed in floats, and again in decimals for the prompts where rounding would show.
"""

from collections.abc import Callable, Iterator

from dualicl.core.blocks import Prompts
from dualicl.core.gaussian_mixture import GaussianMixture
from dualicl.core.prediction import Prediction
from dualicl.inference.shared.general_posterior import GeneralEngine, GeneralPosterior
from dualicl.inference.shared.isotropic_posterior import Engine, Posterior
from dualicl.worlds.linear_mixture import MAX_GROUPS, LinearMixture


def check(world: LinearMixture) -> None:
    """Every such world has a posterior."""


def offers(world: LinearMixture) -> tuple[type, ...]:
    """The components of a larger pool would not fit in memory."""
    posterior = Posterior if world.is_isotropic else GeneralPosterior
    return (posterior, GaussianMixture) if world.groups <= MAX_GROUPS else (posterior,)


def predictor(world: LinearMixture, seed: int) -> Callable[[Prompts], Iterator[Prediction]]:
    return engine_for(world).predict


def engine_for(world: LinearMixture) -> Engine | GeneralEngine:
    return Engine(world) if world.is_isotropic else GeneralEngine(world, world.centres)
