"""Turns what a user's function or estimator returns into predictions."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from dualicl.core.gaussian_mixture import Components, GaussianMixture
from dualicl.core.histogram import Histogram, bins_of_quantiles
from dualicl.core.prediction import Categorical, Prediction
from dualicl.core.records import Array, Floats
from dualicl.core.spec import nesting
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.distributions import as_mixture, check_mixture, returned_array, returned_parts

BINNED_FORMS = (
    '{"levels": (q,), "quantiles": (prompts, n, q)} or {"edges": (bins + 1,) or (prompts, n, '
    'bins + 1), "probabilities": (prompts, n, bins)}'
)
#: bfloat16 keeps three digits.
SUM_WITHIN = 0.01
MAX_BINS = 10_000
#: Makes a prediction of the answers at one k, whose last axis is the prompts.
Form = Callable[[Floats], Prediction]


def check_probabilities(name: str, probabilities: Floats) -> None:
    if probabilities.min() < 0 or np.abs(probabilities.sum(axis=-1) - 1).max() > SUM_WITHIN:
        raise UserCodeError(f"{name} must return probabilities that sum to 1, and not logits")


def scored_entries(name: str, given: Array, ks: Sequence[int], start: int = 0) -> Floats:
    """The entries at `ks` of (prompts, n, ...) answers, the first of which is for k = `start`."""
    given = given[:, np.subtract(ks, start)]
    if np.ma.is_masked(given):
        raise UserCodeError(
            f"{name} returned a masked entry at k = {ks[np.argwhere(given.mask)[0][1]]}; "
            "fill it with a prediction, as in .filled(0)"
        )
    answers = np.asarray(given, np.float64)
    if not np.isfinite(answers).all():
        bad = np.argwhere(~np.isfinite(answers))[0]
        value = "NaN" if np.isnan(answers[tuple(bad)]) else "an infinite value"
        raise UserCodeError(f"{name} returned {value} at k = {ks[bad[1]]}")
    return answers


def is_distribution(returned: object) -> bool:
    if isinstance(returned, dict):
        return bool(returned.keys() & {"levels", "quantiles", "edges", "probabilities"})
    is_tuple = isinstance(returned, tuple) and len(returned) > 1
    return is_tuple and all(nesting(part) > 1 for part in returned)  # type: ignore[attr-defined]


def read_distribution(
    name: str, returned: object, labels: tuple[int, ...], ks: Sequence[int], start: int = 0
) -> tuple[Floats, Form]:
    """(prompts, ks, 3, components) numbers, all but the first row in the labels' units."""
    what = f"what {name} returns"
    if isinstance(returned, Mapping):
        parts = {key: returned_array(part, what) for key, part in returned.items()}
        return _read_bins(name, parts, labels, ks, start), _as_histogram
    given = [returned_array(part, what) for part in returned_parts(name, returned)]
    mixture = scored_entries(name, np.ma.stack(as_mixture(name, given, labels), axis=2), ks, start)
    weights, means, variances = np.moveaxis(mixture, 2, 0)
    check_mixture(name, weights, variances, ks)
    return np.stack([weights, means, np.sqrt(variances)], axis=2), as_gaussians


def _read_bins(
    name: str, parts: dict[str, Array], labels: tuple[int, ...], ks: Sequence[int], start: int
) -> Floats:
    shapes = {key: part.shape for key, part in parts.items()}
    size = (shapes.get("quantiles") or shapes.get("probabilities") or (0,))[-1]
    allowed = [{"levels": (size,), "quantiles": (*labels, size)}]
    allowed += [{"edges": (*s, size + 1), "probabilities": (*labels, size)} for s in ((), labels)]
    if shapes not in allowed or not 2 <= size <= MAX_BINS:
        raise UserCodeError(
            f"{name} returned the shapes {shapes} for {labels} labels; they must be "
            f"{BINNED_FORMS}, with 2 to {MAX_BINS:,} quantiles or bins"
        )

    def rising(key: str, count: int) -> Floats:
        whole = parts[key] + np.zeros((*labels, count)) if parts[key].ndim == 1 else parts[key]
        values = scored_entries(name, whole, ks, start)
        if len(bad := np.argwhere(np.diff(values) <= 0)):
            raise UserCodeError(
                f"{name} returned {key} that do not rise at k = {ks[bad[0][1]]}; sort any that "
                "cross, and part any that tie, since a tie has no density"
            )
        return values

    if "levels" in parts:
        levels = rising("levels", size)[0, 0]
        if not 0 < levels[0] < levels[-1] < 1:
            raise UserCodeError(f"{name} must return levels between 0 and 1, and neither of those")
        edges, probabilities = bins_of_quantiles(levels, rising("quantiles", size))
    else:
        edges = rising("edges", size + 1)
        probabilities = scored_entries(name, parts["probabilities"], ks, start)
        check_probabilities(name, probabilities)
    return np.stack([probabilities, edges[..., :-1], edges[..., 1:]], axis=2)


def as_classes(probabilities: Floats) -> Categorical:
    with np.errstate(divide="ignore"):  # they are rescaled, or a log loss could cheat
        return Categorical(np.log(probabilities / probabilities.sum(axis=0)))


def as_gaussians(parts: Floats) -> GaussianMixture:
    weights, means, deviations = parts
    return GaussianMixture.of(
        Components(as_classes(weights).log_probabilities, means, deviations**2)
    )


def _as_histogram(parts: Floats) -> Histogram:
    probabilities, starts, ends = parts
    return Histogram(np.vstack([starts, ends[-1:]]), probabilities / probabilities.sum(axis=0))


def gaussian_in_form(form: Form, size: int, mean: Floats, deviation: Floats) -> Floats:
    """(prompts, 3, size): each prompt's Gaussian, as so many equal components or bins."""
    edges = np.linspace(-4, 4, size + 1)
    shares = np.exp(-((edges[1:] + edges[:-1]) ** 2) / 8)
    mean, deviation = mean[:, None], deviation[:, None]
    ends = (mean + deviation * edges[:-1], mean + deviation * edges[1:])
    parts = (shares, *((mean, deviation) if form is as_gaussians else ends))
    return np.stack(np.broadcast_arrays(*parts), axis=1)
