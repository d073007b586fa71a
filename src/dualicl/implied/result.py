"""What a fit gives, in any family of priors."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dualicl.core.estimate import Estimate

LEAST_PROMPTS, MAX_GROUPS = 20, 24
#: A prior explains predictions if it leaves at most this share, and nothing like them above that.
EXPLAINED, MOSTLY_UNEXPLAINED = 0.01, 0.5
#: A group is seen if its posterior weights, summed over the rows, make this many whole prompts.
SEEN_PROMPTS = 3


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
    #: Further numbers about the prior, by the names of their metrics.
    measures: Mapping[str, Estimate] = {}

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.unexplained, self.unexplained_stderr)


def check_counts(prompts: int, groups: int | None) -> None:
    if groups and groups > MAX_GROUPS:
        raise ValueError(f"{groups} groups are past the limit of {MAX_GROUPS} for an implied prior")
    if prompts < LEAST_PROMPTS:
        raise ValueError(f"an implied prior needs at least {LEAST_PROMPTS} prompts, not {prompts}")


def summary(groups: int, share: float, family: str, further: str = "") -> str:
    prior = f"{groups} group{'s' * (groups > 1)}{further}"
    percentage = "under 0.001" if share < 1e-5 else f"{100 * share:.3g}"
    left = f"{percentage}% of the predictions' variance"
    if share <= EXPLAINED:
        return f"The predictions are those of Bayes with {prior}, but for {left}."
    found = f"the best that was found, with {prior}, leaves {left} unexplained"
    if share < MOSTLY_UNEXPLAINED:
        return f"No {family} explains the predictions fully: {found}."
    return f"Most is unexplained by any {family}: {found}, and its parameters mean little."


def unseen_groups(prior: Any, rows: Any) -> list[str]:
    seen = prior.response(rows).weights.mean(axis=1) * len(set(rows.prompt))
    return [
        f"Group {group} is hardly ever retrieved by these prompts, so its values are uncertain."
        for group, prompts in enumerate(seen, start=1)
        if prompts < SEEN_PROMPTS
    ]
