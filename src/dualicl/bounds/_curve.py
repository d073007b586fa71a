"""Evaluates a theorem over a grid of k, and keeps the reason wherever it gives no value."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from dualicl.blocks import Block
from dualicl.bounds._bound import Bound, ConditionError, Facts, Setting, require
from dualicl.inference.linear_mixture import Engine
from dualicl.moments import Estimate, Moments
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture


class Curve(NamedTuple):
    values: dict[int, Estimate]
    facts: Facts
    #: Each failed condition, with the k at which it fails.
    unmet: dict[str, list[int]]


def curve(
    bound: Bound, world: Any, prompts: Any, target_group: int | None, blocks: Iterable[Block]
) -> Curve:
    """`blocks` is read only by a bound that is `sampled`."""
    try:
        require(isinstance(world, LinearMixture), "the world is a linear_mixture")
        require(isinstance(prompts, FixedTask), "the prompts come from a fixed_task")
        setting = Setting(world, prompts, target_group)
        bound.check(setting)
    except ConditionError as condition:
        return Curve({}, {}, {str(condition): list(prompts.k)})

    values: dict[int, Estimate] = {}
    unmet = defaultdict(list)
    if bound.sampled:
        engine, moments = Engine(world), {k: Moments() for k in prompts.k}
        for block in blocks:
            for k, statistics in zip(prompts.k, block.prompts.statistics(), strict=True):
                moments[k].add(bound.samples(setting, engine.posterior(statistics)))
        values = {k: total.estimate() for k, total in moments.items()}
    elif bound.metric:
        for k in prompts.k:
            try:
                values[k] = Estimate(float(bound.value(setting, k)))
            except ConditionError as condition:
                unmet[str(condition)].append(k)
    return Curve(values, bound.facts(setting), dict(unmet))
