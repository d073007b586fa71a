"""Fits the prior that one predictor acts on, or one model at some of its training steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.errors import JobError
from dualicl.core.records import Row, Signature
from dualicl.implied.families import Family, PriorRequest, family_for
from dualicl.implied.result import BY_TRUTH, GAIN, ImpliedPrior, in_words
from dualicl.stages.base import JobContext, of_kind
from dualicl.stages.shared.predicting import PredictingJob, sharing_gpus
from dualicl.stages.shared.stored_prompts import stored_blocks
from dualicl.store import tables
from dualicl.worlds.base import World

#: The intervals that have an entry for each group, and those whose column has another name.
OF_GROUPS = ("weights", "mu", "w", "alpha")
COLUMNS = {"weights": "weight", "density": "total_density"}


class ImpliedJob(PredictingJob):
    stage = "implied"

    request: PriorRequest
    #: The experiment's world, if the fit can be compared with it.
    truth: Annotated[World, of_kind("worlds")] | None
    signature: Signature
    memory: int

    def run(self, job: JobContext) -> None:
        blocks, truth = list(_first_prompts(job.inputs["data"], self.request.prompts)), self.truth
        family = family_for(self.request, self.signature, self.memory)
        x, y = (np.concatenate([getattr(block, part) for block in blocks]) for part in "xy")
        ks, scores, priors = np.array(blocks[0].ks), list[Row](), list[Row]()
        for step in self.steps or [None]:
            with sharing_gpus(job):
                predict = self.build(job, self.predictor, "model", step)
                means = np.concatenate(
                    [[each.mean for each in predict(b)] for b in blocks], axis=-1
                )
            try:
                found = family.fit(x, y, ks, np.moveaxis(means, -1, 0), self.seed, truth)
            except ValueError as error:
                raise JobError(f"no implied prior can be fitted: {error}") from None
            last = int(ks[-1])
            scored = tables.score_rows(
                {(name, last): value for name, value in found.measures.items()}
            )
            scores += [row | {"step": step} for row in scored]
            priors += [row | {"step": step} for row in _prior_rows(family, found, truth)]
        tables.write(job.folder, "scores", scores)
        tables.write(job.folder, "priors", priors)
        if not self.steps:
            facts = {"implied prior": found.summary}
            facts["implied weights"] = in_words(found.intervals["weights"])
            facts["not identified"] = " ".join(found.unidentified)
            tables.write(job.folder, "facts", tables.fact_rows(facts))


def _prior_rows(family: Family, found: ImpliedPrior, truth: Any) -> Iterator[Row]:
    shares = {"unexplained": found.estimate}
    if truth:
        shares |= {"true_unexplained": found.measures[BY_TRUTH], "gain": found.measures[GAIN]}
    shared = {name: share.value for name, share in shares.items()}
    shared |= {f"{name}_stderr": share.stderr for name, share in shares.items()}
    for group, row in enumerate(family.groups(found.world)):
        for name, (_, *ends) in found.intervals.items():
            own = [end[group] for end in ends] if name in OF_GROUPS else ends
            column = COLUMNS.get(name, name)
            row[f"{column}_low"], row[f"{column}_high"] = (np.array(e).tolist() for e in own)
        yield row | shared | {"prior": "implied", "group": group + 1, "discount": found.discount}
    for group, row in enumerate(family.groups(truth) if truth else ()):
        yield row | shared | {"prior": "true", "group": group + 1, "discount": 1}


def _first_prompts(data: Path, count: int) -> Iterator[Sequences]:
    for stored in stored_blocks(data):
        block = cast(Sequences, stored.prompts)
        if (wanted := count - block.first) <= 0 or stored.is_extra:
            return
        yield Sequences(block.ks, block.x[:wanted], block.y[:wanted], block.first)
