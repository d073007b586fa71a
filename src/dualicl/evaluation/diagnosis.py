"""Reads an experiment's story off an exact posterior of a mixture, on a fine grid of k.

The grid is the diagnosis's own, so it does not depend on the k that were asked for.
"""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.inference.base import DiagnosableWorld
from dualicl.metrics.modes import Modes
from dualicl.metrics.shared.losses import losses
from dualicl.metrics.weight import Weight
from dualicl.predictors.bayes import Bayes
from dualicl.prompts.base import MAX_K, Form, PromptSource
from dualicl.worlds.base import World

Facts = dict[str, float | str | Estimate]
EVERY_K_UP_TO = 16
GRID_RATIO = 1.12
#: Shifting is over well before k times its rate reaches this, for inputs of about unit size.
SETTLED = 300
#: The chance that Monte Carlo error makes up an ascent or a rebound.
FALSE_ALARM = 0.01
#: A smaller gain in weight is no retrieval, and a weight this near its peak has arrived.
WEIGHT_SLACK = 0.01
#: A prediction may be off by these shares of the labels' spread and of their size.
ROUNDING_OF_SPREAD, ROUNDING_OF_SIZE = 1e-8, 1e-13
LEAST_ROUNDING = 1e-20
#: Large worlds get fewer prompts, so that a diagnosis takes seconds.
WORK, MIN_PROMPTS = 1e8, 200
#: Where prompts are drawn example by example: the last k, and the work of each but its input.
LONGEST_SEQUENCE, WORK_PER_EXAMPLE = 4096, 10


def is_diagnosable(world: World, prompts: PromptSource) -> bool:
    """It needs a mixture, and prompts that can be drawn at any length."""
    is_drawn = prompts.is_one_task
    is_drawn |= prompts.kind == "prior" and isinstance(cast(Any, prompts).world, DiagnosableWorld)
    return is_drawn and isinstance(world, DiagnosableWorld)


def grid(world: DiagnosableWorld, form: Form = "statistics") -> tuple[int, ...]:
    rate, longest = world.shifting_rate, MAX_K if form == "statistics" else LONGEST_SEQUENCE
    last = min(longest, max(1000, SETTLED / rate) if rate else 10_000)
    points = min(80, math.ceil(math.log(last / EVERY_K_UP_TO, GRID_RATIO)))
    spaced = np.geomspace(EVERY_K_UP_TO, last, points).round().astype(int).tolist()
    return tuple(sorted({*range(EVERY_K_UP_TO), *spaced}))


def diagnose(world: World, prompts: PromptSource, target_group: int | None, seed: int) -> Facts:
    mixture = cast(DiagnosableWorld, world)
    prompts = prompts.model_copy(update={"target_group": target_group})
    form: Form = "statistics" if world.has_statistics and prompts.has_statistics else "sequences"
    ks, shares = grid(mixture, form), tuple(mixture.shares)
    work = len(ks) * mixture.work_per_answer
    work += (form == "sequences") * ks[-1] * (WORK_PER_EXAMPLE + 2 * world.signature.d)
    count = min(prompts.count, max(MIN_PROMPTS, int(WORK / work)))
    risk, *under_bias = losses(world, prompts)
    metrics = [risk, *under_bias, Modes(), Weight()]
    blocks = prompts.model_copy(update={"k": ks, "count": count}).blocks(seed, form, world)
    found = score(blocks, Bayes(world=world).build(Setup(seed=seed)), metrics, {})

    def curve(metric: str) -> list[Estimate]:
        return [found[metric, k] for k in ks]

    reweighting, shifting = curve("reweighting_effect"), curve("shifting_effect")
    rounding = _rounding(prompts, seed, form)
    facts: dict[str, Any] = {}
    if prompts.is_one_task and world.groups > 1:
        weights = [curve(f"weight_{m + 1}") for m in range(world.groups)]
        facts |= _first_retrieved(ks, weights, shares)
    facts |= _ascent(ks, curve(risk.kind), rounding)
    for retrieval_risk in under_bias:
        facts |= _best_under_bias(ks, curve(retrieval_risk.kind), rounding)
    facts |= _crossover(ks, reweighting, shifting, rounding)
    landmarks = ("retrieved_k", "peak_k", "recovery_k", "best_k", "rebound_k", "crossover_k")
    # A grid that was cut short before the crossover cannot say how long the whole story is.
    if form == "statistics" or "crossover_k" in facts or not mixture.shifting_rate:
        facts["context_needed"] = 1 + max(facts.get(name, 1) for name in landmarks)
    return {"summary": _summary(facts, ks[-1]), **facts, "prompts": count}


def _rounding(prompts: PromptSource, seed: int, form: Form) -> float:
    """The squared error that rounding alone can give a prediction."""
    queries = prompts.model_copy(update={"k": (0,), "count": MIN_PROMPTS})
    (labels,) = next(queries.blocks(seed, form)).clean
    return (
        float(ROUNDING_OF_SPREAD * labels.std() + ROUNDING_OF_SIZE * np.abs(labels).max()) ** 2
        + LEAST_ROUNDING
    )


def _above(a: Estimate, b: Estimate, comparisons: int, rounding: float = LEAST_ROUNDING) -> bool:
    excess = a.minus(b)
    return excess.value > excess.noise.half_width(FALSE_ALARM / comparisons) + rounding


def _first_retrieved(
    ks: Sequence[int], weights: Sequence[Sequence[Estimate]], prior: Sequence[float]
) -> dict[str, Any]:
    """The group that the first examples favour most over the prior, and how far it gets."""
    for start in range(1, len(ks)):
        group = max(range(len(prior)), key=lambda m: weights[m][start].value - prior[m])
        gain = weights[group][start].minus(Estimate(prior[group]))
        if _above(gain, Estimate(WEIGHT_SLACK), len(ks) * len(prior)):
            break
    else:
        return {}
    path, peak = weights[group], start
    for i in range(start, len(ks)):
        if _above(path[peak], path[i], len(ks) ** 2):
            break  # a later rise, after another group has had its turn, is not the first
        peak = i if path[i].value > path[peak].value else peak
    near = next(
        i for i in range(start, peak + 1) if path[i].value > path[peak].value - WEIGHT_SLACK
    )
    return {"retrieved_group": group + 1, "retrieved_weight": path[near], "retrieved_k": ks[near]}


def _ascent(ks: Sequence[int], risk: Sequence[Estimate], rounding: float) -> dict[str, Any]:
    peak = int(np.argmax([estimate.value for estimate in risk]))
    if not _above(risk[peak], risk[0], len(ks), rounding):
        return {"ascends": 0, "zero_shot_risk": risk[0]}
    facts = {"ascends": 1, "zero_shot_risk": risk[0], "peak_risk": risk[peak], "peak_k": ks[peak]}
    later = [ks[i] for i in range(peak, len(ks)) if risk[i].value < risk[0].value]
    return facts | ({"recovery_k": later[0]} if later else {})


def _best_under_bias(
    ks: Sequence[int], risk: Sequence[Estimate], rounding: float
) -> dict[str, Any]:
    best = int(np.argmin([estimate.value for estimate in risk]))
    worse = [
        ks[i] for i in range(best, len(ks)) if _above(risk[i], risk[best], len(ks) ** 2, rounding)
    ]
    if not worse:
        return {"rebounds": 0}
    return {"rebounds": 1, "best_k": ks[best], "best_risk": risk[best], "rebound_k": worse[0]}


def _crossover(
    ks: Sequence[int],
    reweighting: Sequence[Estimate],
    shifting: Sequence[Estimate],
    rounding: float,
) -> dict[str, Any]:
    """The first k at which shifting matters as much as re-weighting."""
    for i in range(1, len(ks)):
        if shifting[i].value < reweighting[i].value or shifting[i].value <= rounding:
            continue
        if ks[i] - ks[i - 1] == 1:
            return {"crossover_k": ks[i]}
        before, after = (reweighting[j].value - shifting[j].value for j in (i - 1, i))
        share = max(before, 0) / (max(before, 0) - after) if after else 1
        return {"crossover_k": math.ceil(ks[i - 1] + share * (ks[i] - ks[i - 1]))}
    return {}


def _summary(facts: dict[str, Any], last: int) -> str:
    said = []
    if "retrieved_group" in facts:
        said.append(
            f"Group {facts['retrieved_group']} is retrieved first (mean weight "
            f"{facts['retrieved_weight'].value:.2f} at k = {facts['retrieved_k']:,})."
        )
    if facts["ascends"]:
        recovery = facts.get("recovery_k")
        said.append(
            f"Risk ascends from {facts['zero_shot_risk'].value:.3g} to "
            f"{facts['peak_risk'].value:.3g} near k = {facts['peak_k']:,}, and "
            + (
                f"is below its start from k = {recovery:,}."
                if recovery
                else f"stays up to k = {last:,}."
            )
        )
    else:
        said.append("No ascent of the risk stands out from Monte Carlo error.")
    if facts.get("rebounds"):
        said.append(
            f"For the target group, k = {facts['best_k']:,} is best, and by k = "
            f"{facts['rebound_k']:,} more examples hurt."
        )
    elif "rebounds" in facts:
        said.append(f"For the target group, more examples do not hurt up to k = {last:,}.")
    crossover = facts.get("crossover_k")
    said.append(
        f"Learning overtakes retrieval at k = {crossover:,}."
        if crossover
        else f"Learning does not overtake retrieval up to k = {last:,}."
    )
    if "context_needed" not in facts:
        return " ".join([*said, "Longer prompts were not tried, and may show more."])
    context = facts["context_needed"]
    return " ".join([*said, f"A model needs a context of {context:,} to show it all."])
