"""The linear mixture whose posterior mean best gives some predictions (docs/implied-prior.md)."""

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.implied.linear_model import Prior, Rows
from dualicl.implied.linear_search import Clues, LinearSearch
from dualicl.implied.result import LEAST_PROMPTS, ImpliedPrior, check_counts, summary, unseen_groups
from dualicl.implied.search import misfit
from dualicl.worlds.linear_mixture import LinearMixture

MAX_DIMENSION, SEARCHED_GROUPS = 32, 12
#: Of prompts times scored k times (d + 2)², which the rows hold.
MAX_VALUES = 50_000_000
#: Where the predictions leave a parameter open, it may move if the misfit grows by this share.
UNNOTICED = 1e-3
#: For the starts of a fit, in the units of the data.
FIRST_DELTA, LEAST_NOISE, RIDGE_ROUNDS = 0.1, 1e-3, 4


def check_size(prompts: int, ks: int, d: int, groups: int | None) -> None:
    if d > MAX_DIMENSION:
        raise ValueError(
            f"{d} dimensions are past the limit of {MAX_DIMENSION} for an implied prior"
        )
    check_counts(prompts, groups)
    if ks > most_rows(d) // LEAST_PROMPTS:
        raise ValueError(
            f"{ks:,} values of k are past the limit of {most_rows(d) // LEAST_PROMPTS:,}"
        )
    if prompts // 2 * ks < (needed := 3 * (groups or 1) * (2 * d + 5)):
        raise ValueError(f"that many parameters need at least {2 * needed:,} predictions")


def most_rows(d: int) -> int:
    return MAX_VALUES // (d + 2) ** 2


def fit_linear_mixture(
    x: Floats, y: Floats, ks: Array, predictions: Floats, groups: int | None, seed: int
) -> ImpliedPrior:
    """A prediction that is NaN, as of an unparsable reply, is left out."""
    check_size(len(x), len(ks), x.shape[2], groups)
    rng = np.random.default_rng(seed)
    used = rng.permutation(len(x))[: most_rows(x.shape[2]) // len(ks)]
    x, y, predictions = x[used, : ks[-1] + 1], y[used, : ks[-1]], predictions[used]
    unit_x, unit_y = _size(x), _size(y) or _size(np.nan_to_num(predictions))
    if not unit_x:
        raise ValueError("all inputs are 0, so every prior predicts 0")
    x, y, predictions = x / unit_x, y / (unit_y or 1), predictions / (unit_y or 1)
    rows, clues = Rows.of(x, y, ks, predictions), _clues(x, y)
    search = LinearSearch(rows.where(~np.isnan(rows.target)), clues, rng)
    prior, known = search.best(groups, SEARCHED_GROUPS)
    prior = _nearest_to_prompts(prior, clues, known)
    order = np.argsort(-prior.logits, kind="stable")
    prior = Prior._make([*(each[order] for each in prior[:3]), prior.scales])

    share, stderr = search.unexplained(prior)
    family = "such prior" if groups else "isotropic linear mixture"
    words = summary(len(order), share, family), _unidentified(prior, known)
    return ImpliedPrior(_world(prior, unit_x, unit_y), share, stderr, search.by_groups, *words)


def centre_distance(one: LinearMixture, other: LinearMixture) -> float:
    """The farthest that a centre of w in either is from the nearest one in the other."""
    ours, theirs = (world.centres[1][world.shares > 0] for world in (one, other))
    distances = np.linalg.norm(ours[:, None] - theirs, axis=2)
    return float(max(distances.min(axis=0).max(), distances.min(axis=1).max()))


def _size(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2))) if values.size else 0.0


def _clues(x: Floats, y: Floats) -> Clues:
    (_, n, d), examples = x.shape, x[:, :-1]
    var_x, var_y = x.var(axis=1, ddof=1).mean() if n > 1 else 1.0, 1.0
    for _ in range(RIDGE_ROUNDS):  # the noise is the penalty, and its estimate improves in turn
        inverse = np.linalg.inv(examples.mT @ examples + var_y * np.eye(d))
        w = inverse @ examples.mT @ y[..., None]
        freedom = y.size - (d - var_y * np.einsum("pii->p", inverse)).sum()
        squares = ((examples @ w - y[..., None]) ** 2).sum()
        var_y = np.clip(squares / max(freedom, 1), LEAST_NOISE, 1) if y.size else 1.0
    scales = np.log([max(var_x, 1e-6), var_y, FIRST_DELTA, FIRST_DELTA])
    return Clues(np.stack([x.mean(axis=1), w[..., 0]], axis=1), scales)


def _nearest_to_prompts(prior: Prior, clues: Clues, rows: Rows) -> Prior:
    """Among the priors that predict alike, the one whose inputs are most like the prompts'.

    Predictions see only the differences between groups of a = mu / σ_x² and b = |mu|² / 2σ_x². So
    mu may become v a + c, for a variance v and a vector c, if v |a|² / 2 + a·c keeps b's.
    """
    var_x, weights = np.exp(prior.scales[0]), prior.weights
    centre = weights @ prior.mu
    a = (prior.mu - centre) / var_x
    half_squares = (a**2).sum(axis=1) / 2
    wanted, seen = var_x * half_squares + a @ centre, clues.tasks[:, 0].mean(axis=0)
    allowed = (1 + UNNOTICED) * misfit(prior, rows) + 1e-12 * rows.target.var()
    for v in (np.exp(clues.scales[0]), var_x):
        gaps = wanted - v * half_squares - a @ seen
        for rank_tolerance in (1.0, 1e-3, 1e-9):
            c = seen + np.linalg.pinv(a - a.mean(axis=0), rank_tolerance) @ (gaps - gaps.mean())
            moved = prior._replace(mu=v * a + c, scales=np.r_[np.log(v), prior.scales[1:]])
            if misfit(moved, rows) <= allowed:
                return moved
    return prior


def _world(prior: Prior, unit_x: float, unit_y: float) -> LinearMixture:
    sigma_x, sigma_y, root_mu, root_w = np.exp(prior.scales / 2)
    keys = {
        "mu": unit_x * prior.mu,
        "w": unit_y / unit_x * prior.w,
        "weights": prior.weights,
        "sigma_mu": unit_x * sigma_x * root_mu,
        "sigma_w": unit_y / unit_x * sigma_y * root_w,
        "sigma_x": unit_x * sigma_x,
        "sigma_y": unit_y * sigma_y,
    }
    return LinearMixture.model_validate(keys)


def _unidentified(prior: Prior, rows: Rows) -> tuple[str, ...]:
    groups, d = prior.w.shape
    if groups == 1:
        return (
            "With one group, predictions depend only on w and on sigma_w / sigma_y. mu, sigma_mu, "
            "sigma_x and sigma_y are read from the prompts or left at a default.",
        )
    said = []
    if groups <= d + 1:
        said.append(
            "The centres of mu have a scale and a position that predictions fix only in part. "
            "sigma_x, and what is open of their mean, are taken from the prompts."
        )
    if rows.n.min() == rows.n.max():
        said.append(
            "At a single k, the weights and sigma_mu can be traded against the centres of mu."
        )
    if rows.n.max() == 1:
        said.append("Without examples, sigma_w and sigma_y have no effect.")
    said += unseen_groups(prior, rows)
    return (*said, "A group that none of these prompts retrieves leaves no trace.")
