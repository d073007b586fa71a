"""What a fit gives, in any family of priors."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.results.rounding import rounded

LEAST_PROMPTS, MAX_GROUPS = 20, 24
#: A prior explains predictions if it leaves at most this share, and nothing like them above that.
EXPLAINED, MOSTLY_UNEXPLAINED = 0.01, 0.5
#: A group is seen if its posterior weights, summed over the rows, make this many whole prompts.
SEEN_PROMPTS = 3
#: The share that the true prior leaves unexplained, and how much less the fit leaves.
BY_TRUTH, GAIN = "prior_unexplained_by_truth", "prior_gain_over_truth"
#: Shares below this are not written out.
LEAST_SHARE = 1e-5


class Interval(NamedTuple):
    """A number or an array, and where a fit on new prompts would put it 19 times in 20."""

    value: Any
    low: Any
    high: Any


def limits(name: str) -> tuple[float, float]:
    """The least and the largest value that a key of a prior can have."""
    return -math.inf if name in ("mu", "w") else 0, 1 if name == "weights" else math.inf


def unbounded(name: str, interval: Interval) -> Interval:
    return Interval(interval.value, *(0 * interval.value + end for end in limits(name)))


class ImpliedPrior(NamedTuple):
    #: Its groups are in order of falling weight.
    world: Any
    #: The squared misfit on prompts that nothing was fitted or chosen on, over their variance.
    unexplained: float
    unexplained_stderr: float
    #: Number of groups -> the same share on the prompts that chose among them.
    by_groups: dict[int, float]
    #: In words: whether this prior explains the predictions.
    summary: str
    #: In words: what these predictions do not determine.
    unidentified: tuple[str, ...]
    #: What an example counts for beside the one after it. For Bayes it is 1.
    discount: float = 1.0
    #: Numbers about the fit, by the names of their metrics.
    measures: Mapping[str, Estimate] = {}
    #: By the keys of `world`, and for `groups`; for chains also `discount` and `density`.
    intervals: Mapping[str, Interval] = {}

    @property
    def estimate(self) -> Estimate:
        return self.measures["prior_unexplained"]


def check_counts(prompts: int, groups: int | None) -> None:
    if groups and groups > MAX_GROUPS:
        raise ValueError(f"{groups} groups are past the limit of {MAX_GROUPS} for an implied prior")
    if prompts < LEAST_PROMPTS:
        raise ValueError(f"an implied prior needs at least {LEAST_PROMPTS} prompts, not {prompts}")


def summary(
    groups: Interval, measures: Mapping[str, Estimate], family: str, further: str = ""
) -> str:
    refitted = f" (refits find {groups.low} to {groups.high})" if groups.low < groups.high else ""
    prior = f"{groups.value} group{'s' if groups.value > 1 else ''}{refitted}{further}"
    share = measures["prior_unexplained"]
    left = f"{percentage(share)} of the predictions' variance"
    found = f"the best that was found, with {prior}, leaves {left} unexplained"
    if share.value <= EXPLAINED:
        said = f"The predictions are those of Bayes with {prior}, but for {left}."
    elif share.value < MOSTLY_UNEXPLAINED:
        said = f"No {family} explains the predictions fully: {found}."
    else:
        said = f"Most is unexplained by any {family}: {found}, and its parameters mean little."
    return said + _beside_truth(measures) if GAIN in measures else said


def _beside_truth(measures: Mapping[str, Estimate]) -> str:
    gain, said = measures[GAIN], f" The true prior leaves {percentage(measures[BY_TRUTH])}"
    if abs(gain.value) < LEAST_SHARE:
        return f"{said}."
    said += f", a difference of {rounded(100 * gain.value, 100 * gain.stderr)} points"
    if gain.value > gain.noise.half_width(0.025):
        return f"{said}."
    return f"{said}, so the fit is not shown to be better than the true prior."


def percentage(share: Estimate) -> str:
    if share.value + share.stderr < LEAST_SHARE:
        return f"under {100 * LEAST_SHARE:g}%"
    return f"{rounded(100 * share.value, 100 * share.stderr)}%"


def in_words(interval: Interval) -> str:
    """Each number with its interval. They end at the second digit of its width."""
    return ", ".join(map(_with_interval, *map(np.ravel, interval)))


def _with_interval(value: float, low: float, high: float) -> str:
    if math.isinf(high):
        return f"{value:.3g} (any value)"
    places = max(0, 1 - math.floor(math.log10(max(high - low, abs(value) / 100, 1e-9))))
    scale = 10**places
    low, high = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    return f"{value:.{places}f} ({low:.{places}f} to {high:.{places}f})"


def doubtful_groups(prior: Any, rows: Any, weights: Interval) -> list[str]:
    seen = prior.response(rows).weights.mean(axis=1) * len(set(rows.prompt))
    return [
        f"Group {group} is hardly ever retrieved by these prompts, so its values are uncertain."
        if prompts < SEEN_PROMPTS
        else f"The weight of group {group} cannot be told from 0."
        for group, (prompts, least) in enumerate(zip(seen, weights.low, strict=True), start=1)
        if prompts < SEEN_PROMPTS or not least
    ]
