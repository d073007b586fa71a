"""The prior that some predictions imply, for arrays that a user brings."""

import numpy as np
from numpy.typing import ArrayLike

from dualicl.api.arrays import real_array
from dualicl.core.spec import Count, Natural, Spec
from dualicl.implied.linear_mixture import ImpliedPrior, fit_linear_mixture
from dualicl.plan.messages import within


class _Options(Spec):
    groups: Count | None
    seed: Natural


def implied_prior(
    x: ArrayLike, y: ArrayLike, predictions: ArrayLike, groups: int | None = None, *, seed: int = 0
) -> ImpliedPrior:
    """The linear mixture whose posterior mean best gives these predictions.

    `x` is (prompts, n, d), and `y` and `predictions` are (prompts, n): entry k predicts y[:, k].
    The last label may be left out or NaN, and (prompts,) predictions are those at the last input.

    >>> world = dualicl.LinearMixture(mu=[[2], [-2]], w=[[1], [-1]], weights=[0.7, 0.3], delta=0.25)
    >>> x, y, _ = dualicl.sample(world, count=200, length=8)
    >>> bayes = [dualicl.posterior(world, x[:, : k + 1], y[:, :k]).prediction for k in range(8)]
    >>> found = dualicl.implied_prior(x, y, list(zip(*bayes)))
    >>> [round(weight, 3) for weight in found.world.weights], found.unexplained < 1e-6
    ([0.7, 0.3], True)
    """
    with within():
        options = _Options(groups=groups, seed=seed)
    x, predictions = real_array("x", x), real_array("predictions", predictions)
    y = real_array("y", y, may_end_empty=True)
    if x.ndim != 3 or not x.size:
        raise ValueError(f"x must have shape (prompts, n, d), not {x.shape}")
    prompts, n, _ = x.shape
    if y.shape not in ((prompts, n), (prompts, n - 1)):
        raise ValueError(f"y must have shape {(prompts, n)} or {(prompts, n - 1)}, not {y.shape}")
    if predictions.shape not in ((prompts, n), (prompts,)):
        raise ValueError(
            f"predictions must have shape {(prompts, n)} or {(prompts,)}, not {predictions.shape}"
        )
    ks, columns = (
        np.arange(n - 1 if predictions.ndim == 1 else 0, n),
        predictions.reshape(prompts, -1),
    )
    return fit_linear_mixture(x, y, ks, columns, options.groups, options.seed)
