"""The posterior mean of the tanh world, with W importance-sampled (docs/mathematics.md).

Given W, the label is linear in v with features tanh(Wx), so v integrates out exactly, as does mu.
A particle is a group and a draw of W from that group's prior.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from dualicl.core.blocks import Prompts, Sequences
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.core.exact import decimals, digits, digits_for
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Array, Floats
from dualicl.inference.base import MixturePosterior
from dualicl.worlds.tanh_mixture import TanhMixture

DRAWS_PER_GROUP = 600
#: Entries of the Gram matrices of the prompts handled at a time, which then fit the processor's
#: cache. Each such chunk has draws of its own, so this is part of what a seed means.
CHUNK_VALUES = 80_000
MAX_VALUES_PER_PROMPT = 10_000_000
#: Rounding in the labels' evidence is magnified by the square of this ratio.
MAX_SIGNAL_TO_NOISE = 1e5
#: Beside a larger term, a float keeps fewer than nine decimals of a log-weight.
LARGE_EVIDENCE = 1e7
#: The particles of a group with less weight than this are weighed again, among themselves.
UNDERFLOW = 1e-250


@dataclass
class Posterior(MixturePosterior):
    weights: Floats  # (groups, prompts)
    #: (prompts,): 1 / Σ weight² over the particles of all groups.
    effective_sample_size: Floats
    #: (prompts,): the mean labels with one mechanism each.
    reweighted: Floats
    shifted: Floats

    def reweighting_only(self) -> Prediction:
        return PointPrediction(self.reweighted)

    def shifting_only(self) -> Prediction:
        return PointPrediction(self.shifted)


def offers(world: TanhMixture) -> tuple[type, ...]:
    """Its distribution would be a mixture of all the particles, and no exact one."""
    return (Posterior,)


def check(world: TanhMixture) -> None:
    for key, size in (("sigma_v", world.sigma_v), ("v", np.abs(world.v).max())):
        if size > MAX_SIGNAL_TO_NOISE * world.sigma_y:
            raise ValueError(
                f"{key} / sigma_y is past the limit of {MAX_SIGNAL_TO_NOISE:g}, "
                "beyond which the posterior loses its accuracy"
            )
    if _values_per_prompt(world, DRAWS_PER_GROUP) > MAX_VALUES_PER_PROMPT:
        raise ValueError("the world has too many groups and hidden units to importance-sample")


def predictor(
    world: TanhMixture, seed: int, draws_per_group: int = DRAWS_PER_GROUP
) -> Callable[[Prompts], Iterator[Prediction]]:
    check(world)
    return partial(_predict, world, seed, draws_per_group if world.sigma_W else 1)


def _values_per_prompt(world: TanhMixture, per_group: int) -> int:
    return world.groups * per_group * world.hidden**2


def _predict(
    world: TanhMixture, seed: int, per_group: int, prompts: Prompts
) -> Iterator[Prediction]:
    if not isinstance(prompts, Sequences):
        raise JobError("the tanh world's posterior needs whole prompts: set `form: sequences`")
    count = len(prompts.x)
    draws = Draws(seed, Stream.EVALUATION, prompts.first)
    means, sizes, reweighted, shifted = np.empty((4, len(prompts.ks), count))
    weights = np.empty((len(prompts.ks), world.groups, count))
    step = max(1, CHUNK_VALUES // _values_per_prompt(world, per_group))
    for start in range(0, count, step):
        rows = slice(start, start + step)
        chunk = Sequences(prompts.ks, prompts.x[rows], prompts.y[rows])
        particles = _draw_particles(world, draws, per_group)
        for i, (logs, labels, unshifted) in enumerate(_given_particles(world, particles, chunk)):
            shares = np.exp(logs - logs.max(axis=1, keepdims=True))
            shares /= shares.sum(axis=1, keepdims=True)
            means[i, rows] = np.vecdot(shares, labels)
            sizes[i, rows] = 1 / np.vecdot(shares, shares)
            weights[i, :, rows] = shares.reshape(len(shares), world.groups, -1).sum(axis=2).T
            reweighted[i, rows] = np.vecdot(weights[i, :, rows].T, unshifted)
            shifted[i, rows] = _group_means(logs, shares, labels, world.groups) @ world.shares
    for mean, *parts in zip(means, weights, sizes, reweighted, shifted, strict=True):
        yield PointPrediction(mean, Posterior(*parts))


def _group_means(logs: Floats, shares: Floats, labels: Floats, groups: int) -> Floats:
    """(prompts, groups). A group of prior weight 0 has no finite log-weights, and gets 0."""
    logs, shares, labels = (part.reshape(len(part), groups, -1) for part in (logs, shares, labels))
    if shares.sum(axis=2).min() < UNDERFLOW:
        shares = np.exp(logs - np.nan_to_num(logs.max(axis=2, keepdims=True), neginf=0))
    return np.vecdot(shares, labels) / shares.sum(axis=2).clip(min=UNDERFLOW)


def _draw_particles(world: TanhMixture, draws: Draws, per_group: int) -> Floats:
    """(hidden, d, particles), group after group. Mirrored pairs cancel the first-order error."""
    half = draws.normal(world.hidden, world.d, world.groups, (per_group + 1) // 2)
    noise = np.concatenate([half, -half], axis=3)[..., :per_group]
    centres = np.array(world.W).transpose(1, 2, 0)[..., None]
    return (centres + world.sigma_W * noise).reshape(world.hidden, world.d, -1)


def _given_particles(
    world: TanhMixture, particles: Floats, prompts: Sequences
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """At each k: (prompts, particles) log-weights and mean labels; each group's prior mean."""
    per_group = particles.shape[-1] // world.groups
    v = np.repeat(np.array(world.v).T, per_group, axis=1)[:, None]
    shape = (world.hidden, len(prompts.x), particles.shape[-1])
    gram, xy = np.zeros((world.hidden, *shape)), np.zeros(shape)
    features, scratch = np.empty((2, *shape))
    x_sum = np.zeros((len(prompts.x), world.d))
    wanted = set(prompts.ks)
    for k in range(prompts.ks[-1] + 1):
        np.tanh(np.matmul(prompts.x[:, k], particles, out=features), out=features)
        x_sum += prompts.x[:, k]
        if k in wanted:
            logs, labels = _integrate_v(world, v, gram, xy, features)
            best = logs.max(axis=1, keepdims=True)
            logs -= np.where(np.abs(best) > LARGE_EVIDENCE, best, 0)
            inputs = _input_evidence(world, prompts.x[:, : k + 1], x_sum)
            logs += np.repeat(inputs, per_group, axis=1)
            by_group = features.reshape(*features.shape[:2], world.groups, -1).mean(axis=3)
            yield logs, labels, np.einsum("hpg,gh->pg", by_group, world.v)
        if k < prompts.ks[-1]:
            xy += np.multiply(features, prompts.y[:, k, None], out=scratch)
            for i in range(world.hidden):  # only the lower triangle is kept
                gram[i, : i + 1] += np.multiply(
                    features[: i + 1], features[i], out=scratch[: i + 1]
                )


def _input_evidence(world: TanhMixture, x: Floats, x_sum: Floats) -> Floats:
    """(prompts, groups): log prior plus the log-likelihood of the inputs, up to a constant."""
    mu, n = np.array(world.mu), x.shape[1]
    variance = world.sigma_x**2 + n * world.sigma_mu**2
    with np.errstate(divide="ignore"):
        log_prior = np.log(world.weights)

    def logs(numbers: Callable[[Array], Array], total: Array) -> Array:
        centres = numbers(mu)
        evidence = total @ centres.T - n * (centres**2).sum(axis=1) / 2
        return numbers(log_prior) + evidence / numbers(variance)

    largest = np.abs(mu).sum(axis=1).max()
    size = n * largest * (largest + np.abs(x).max()) / variance
    if size <= LARGE_EVIDENCE:
        return logs(np.asarray, x_sum)
    with digits(digits_for(size)):
        precise = logs(decimals, decimals(x).sum(axis=1))
        return (precise - precise.max(axis=1, keepdims=True)).astype(float)


def _integrate_v(
    world: TanhMixture, v: Floats, gram: Floats, xy: Floats, query: Floats
) -> tuple[Floats, Floats]:
    """The labels' log-likelihood, up to a constant, and the mean label at the query.

    With c = h - Gv and LL' = I + δG, these are (v·(h + c) + δ|L⁻¹c|²)/(2σ_y²) - log det L and
    φ·v + δ (L⁻¹φ)·(L⁻¹c). One pass over the rows of L gives both.
    """
    delta, hidden = (world.sigma_v / world.sigma_y) ** 2, world.hidden
    fit, log_det, label = np.zeros((3, *query.shape[1:]))
    factor: list[list[Floats]] = []
    solved_c: list[Floats] = []
    solved_query: list[Floats] = []
    for i in range(hidden):
        row: list[Floats] = []
        for j in range(i):
            row.append(_less(delta * gram[i, j], row, factor[j]) / factor[j][j])
        pivot = np.sqrt(_less(1 + delta * gram[i, i], row, row))
        c = _less(xy[i].copy(), [gram[max(i, j), min(i, j)] for j in range(hidden)], list(v))
        fit += v[i] * (xy[i] + c)
        solved_c.append(_less(c, row, solved_c) / pivot)
        solved_query.append(_less(query[i].copy(), row, solved_query) / pivot)
        factor.append([*row, pivot])
        pull = delta * solved_c[i]
        fit += pull * solved_c[i]
        label += v[i] * query[i] + pull * solved_query[i]
        log_det += np.log(pivot)
    return fit / (2 * world.sigma_y**2) - log_det, label


def _less(total: Floats, left: list[Floats], right: list[Floats]) -> Floats:
    """total - Σ_j left[j]·right[j] over the entries of `left`, in place."""
    for a, b in zip(left, right, strict=False):
        total -= a * b
    return total
