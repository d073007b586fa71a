"""Fits the prior that one predictor acts on, or one model at some of its training steps."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.errors import JobError
from dualicl.core.estimate import Estimate
from dualicl.core.records import Row
from dualicl.implied.linear_mixture import centre_distance, fit_linear_mixture
from dualicl.implied.request import DISTANCE, METRICS
from dualicl.stages.base import JobContext, restore
from dualicl.stages.shared.predicting import built, sharing_gpus
from dualicl.stages.shared.stored_prompts import stored_blocks
from dualicl.store import tables
from dualicl.worlds.linear_mixture import LinearMixture


def run(job: JobContext) -> None:
    params = job.params
    blocks, truth = (
        list(_first_prompts(job)),
        params["truth"] and restore("worlds", params["truth"]),
    )
    x, y = (np.concatenate([getattr(block, part) for block in blocks]) for part in "xy")
    ks, scores, priors = np.array(blocks[0].ks), list[Row](), list[Row]()
    for step in params["steps"] or [None]:
        with sharing_gpus(job):
            predict = built(job, params["predictor"], "model", step)
            answers = np.hstack([[answer.mean for answer in predict(block)] for block in blocks]).T
        try:
            found = fit_linear_mixture(
                x, y, ks, answers, params["request"]["groups"], params["seed"]
            )
        except ValueError as error:
            raise JobError(f"no implied prior can be fitted: {error}") from None
        values = dict(zip(METRICS, (found.estimate, Estimate(found.world.groups)), strict=True))
        values |= {DISTANCE: Estimate(centre_distance(found.world, truth))} if truth else {}
        scored = tables.score_rows({(name, int(ks[-1])): value for name, value in values.items()})
        scores += [row | {"step": step} for row in scored]
        shared = {"step": step, "unexplained": found.unexplained}
        priors += [row | shared | {"prior": "implied"} for row in _groups(found.world)]
        priors += [row | shared | {"prior": "true"} for row in _groups(truth)] if truth else []
    tables.write(job.folder, "scores", scores)
    tables.write(job.folder, "priors", priors)
    if not params["steps"]:
        facts = {"implied prior": found.summary, "not identified": " ".join(found.unidentified)}
        tables.write(job.folder, "facts", tables.fact_rows(facts))


def _first_prompts(job: JobContext) -> Iterator[Sequences]:
    for stored in stored_blocks(job.inputs["data"]):
        block = cast(Sequences, stored.prompts)
        if (wanted := job.params["request"]["prompts"] - block.first) <= 0:
            return
        yield Sequences(block.ks, block.x[:wanted], block.y[:wanted], block.first)


def _groups(world: LinearMixture) -> Iterator[dict[str, Any]]:
    """A spread that is no single number is left empty."""
    sigmas = {spread.key: spread.sigma for spread in world.spreads if spread.is_one_number}
    for group, (weight, mu, w) in enumerate(zip(world.shares, *world.centres, strict=True), 1):
        yield {"group": group, "weight": weight, "mu": mu, "w": w, **sigmas}
