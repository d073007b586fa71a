"""A laboratory for the theory of in-context learning.

The public names load on first use, so that a job imports only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

if TYPE_CHECKING:
    from dualicl.api.comparing import compare
    from dualicl.api.curves import bound_curve, risk_curve
    from dualicl.api.figures import load_figure
    from dualicl.api.implied import implied_chains, implied_prior
    from dualicl.api.loading import load_model, load_prompts, load_results, load_world
    from dualicl.api.posterior import posterior
    from dualicl.api.sampling import sample
    from dualicl.prompts.fixed_chain import FixedChain
    from dualicl.prompts.fixed_task import FixedTask
    from dualicl.prompts.prior import Prior
    from dualicl.worlds.discrete_mixture import DiscreteMixture
    from dualicl.worlds.linear_mixture import LinearMixture
    from dualicl.worlds.markov_mixture import MarkovMixture
    from dualicl.worlds.tanh_mixture import TanhMixture

_HOMES = {
    "DiscreteMixture": "dualicl.worlds.discrete_mixture",
    "FixedChain": "dualicl.prompts.fixed_chain",
    "FixedTask": "dualicl.prompts.fixed_task",
    "LinearMixture": "dualicl.worlds.linear_mixture",
    "MarkovMixture": "dualicl.worlds.markov_mixture",
    "Prior": "dualicl.prompts.prior",
    "TanhMixture": "dualicl.worlds.tanh_mixture",
    "bound_curve": "dualicl.api.curves",
    "compare": "dualicl.api.comparing",
    "implied_chains": "dualicl.api.implied",
    "implied_prior": "dualicl.api.implied",
    "load_figure": "dualicl.api.figures",
    "load_model": "dualicl.api.loading",
    "load_prompts": "dualicl.api.loading",
    "load_results": "dualicl.api.loading",
    "load_world": "dualicl.api.loading",
    "posterior": "dualicl.api.posterior",
    "risk_curve": "dualicl.api.curves",
    "sample": "dualicl.api.sampling",
}
__all__ = [
    "DiscreteMixture",
    "FixedChain",
    "FixedTask",
    "LinearMixture",
    "MarkovMixture",
    "Prior",
    "TanhMixture",
    "bound_curve",
    "compare",
    "implied_chains",
    "implied_prior",
    "load_figure",
    "load_model",
    "load_prompts",
    "load_results",
    "load_world",
    "posterior",
    "risk_curve",
    "sample",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dualicl' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
