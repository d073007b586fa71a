"""The linear mixture whose posterior mean best gives some predictions (docs/implied-prior.md)."""

from collections.abc import Iterator

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.records import Array, Floats
from dualicl.implied.linear_model import Clues, LinearSearch, Prior, Rows, has_idle_weight
from dualicl.implied.refits import Fits
from dualicl.implied.result import (
    LEAST_PROMPTS,
    ImpliedPrior,
    check_counts,
    doubtful_groups,
    summary,
    unbounded,
)
from dualicl.implied.search import JUDGING, ROLES
from dualicl.inference.linear_mixture import engine_for
from dualicl.worlds.linear_mixture import LinearMixture

MAX_DIMENSION = 32
#: Of prompts times scored k times (d + 2)², which the rows hold.
MAX_VALUES = 50_000_000
#: For the starts of a fit, in the units of the data.
FIRST_DELTA, LEAST_NOISE, RIDGE_ROUNDS = 0.1, 1e-3, 4
DISTANCE = "prior_w_distance"
SPREADS = ("sigma_mu", "sigma_w", "sigma_x", "sigma_y")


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
    x: Floats,
    y: Floats,
    ks: Array,
    predictions: Floats,
    groups: int | None,
    seed: int,
    truth: LinearMixture | None = None,
) -> ImpliedPrior:
    """A prediction that is NaN, as of an unparsable reply, is left out."""
    check_size(len(x), len(ks), x.shape[2], groups)
    rng = np.random.default_rng(seed)
    used = rng.permutation(len(x))[: most_rows(x.shape[2]) // len(ks)]
    x, y, predictions = x[used, : ks[-1] + 1], y[used, : ks[-1]], predictions[used]
    unit_x, unit_y = _size(x), _size(y) or _size(np.nan_to_num(predictions)) or 1.0
    if not unit_x:
        raise ValueError("all inputs are 0, so every prior predicts 0")
    scaled_x, scaled_y = x / unit_x, y / unit_y
    rows = Rows.of(scaled_x, scaled_y, ks, predictions / unit_y)
    tasks = _clues(scaled_x, scaled_y).tasks

    def searcher(some: Rows, prompts: Array) -> LinearSearch:
        clues = _clues(scaled_x[prompts], scaled_y[prompts])
        return LinearSearch(some, clues._replace(tasks=tasks), rng)

    def world(prior: Prior) -> LinearMixture:
        return _world(prior, unit_x, unit_y)

    fits = Fits(rows.where(~np.isnan(rows.target)), searcher, groups, seed)
    intervals = fits.intervals(
        lambda prior: dict(zip(("mu", "w"), world(prior).centres, strict=True)),
        lambda prior: {name: getattr(world(prior), name) for name in SPREADS},
    )
    sentences = []
    for sentence, names in _unidentified(fits.prior, fits.known):
        sentences.append(sentence)
        intervals |= {name: unbounded(name, intervals[name]) for name in names}
    sentences += doubtful_groups(fits.prior, fits.known, intervals["weights"])

    measures = {"prior_groups": fits.estimate(lambda prior: len(prior.w))}
    if truth:
        judged = slice(JUDGING, None, ROLES)
        missed = (_bayes(truth, x[judged], y[judged], ks) - predictions[judged].T).ravel()
        measures |= fits.beside_truth(missed[~np.isnan(predictions[judged].T.ravel())] / unit_y)
        measures[DISTANCE] = fits.estimate(lambda prior: centre_distance(world(prior), truth))
    measures["prior_unexplained"] = share = fits.unexplained()
    family = "such prior" if groups else "isotropic linear mixture"
    words = summary(intervals["groups"], measures, family), tuple(sentences)
    fitted = world(fits.prior), share.value, share.stderr, fits.by_groups
    return ImpliedPrior(*fitted, *words, measures=measures, intervals=intervals)


def _bayes(world: LinearMixture, x: Floats, y: Floats, ks: Array) -> Floats:
    """(k, prompts). The world need not be isotropic. The query's label is never read."""
    prompts = Sequences(tuple(ks.tolist()), x, np.pad(y, ((0, 0), (0, 1))))
    return np.array([answer.mean for answer in engine_for(world).predict(prompts)])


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
    return Clues(np.stack([x.mean(axis=1), w[..., 0]], axis=1), scales, x.mean(axis=(0, 1)))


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


def _unidentified(prior: Prior, rows: Rows) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Sentences, each with the keys that may have any value. Refits would agree on those, since
    they follow the same conventions.
    """
    groups, d = prior.w.shape
    if rows.n.max() == 1:
        yield "Without examples, sigma_w and sigma_y have no effect.", ("sigma_w", "sigma_y")
    if groups == 1:
        one = "With one group, predictions depend only on w and on sigma_w / sigma_y. "
        yield one + "mu, sigma_x and sigma_y are read from the prompts.", ("sigma_mu",)
        return
    if groups <= d + 1:
        part = "The centres of mu have a scale and a position that predictions fix only in part. "
        yield part + "sigma_x, and the open part of their mean, come from the prompts.", ()
    if rows.n.min() == rows.n.max():
        traded = "At a single k, the weights and sigma_mu can be traded against the centres of mu."
        yield traded, ("weights", "sigma_mu", "mu")
    elif has_idle_weight(prior, rows):
        yield "Very different weights give the same predictions.", ("weights",)
    yield "A group that none of these prompts retrieves leaves no trace.", ()
