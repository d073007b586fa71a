"""Computes one theorem: its curve, its constants, and the conditions that failed."""

from typing import Annotated

from dualicl.bounds.base import Bound
from dualicl.bounds.shared.curve import curve
from dualicl.prompts.fixed_task import FixedTask
from dualicl.stages.base import JobContext, JobSpec, of_kind
from dualicl.stages.shared.stored_prompts import stored_blocks, stored_stream
from dualicl.store import tables
from dualicl.worlds.linear_mixture import LinearMixture

MAX_LISTED_KS = 6


class BoundsJob(JobSpec):
    stage = "bounds"

    bound: Annotated[Bound, of_kind("bounds")]
    world: Annotated[LinearMixture, of_kind("worlds")]
    prompts: Annotated[FixedTask, of_kind("prompts")]
    target_group: int | None

    def run(self, job: JobContext) -> None:
        bound, prompts, data = self.bound, self.prompts, job.inputs.get("data")
        blocks, stream = (stored_blocks(data), stored_stream(data)) if data else ((), "")
        result = curve(bound, self.world, prompts, self.target_group, blocks, stream)

        scores = [{"metric": bound.metric, "k": k, **e.row()} for k, e in result.values.items()]
        facts = tables.fact_rows(result.facts)
        facts += [
            {
                "name": "failed condition",
                "text": f"{condition}; fails at {_describe(ks, prompts.k)}",
            }
            for condition, ks in result.unmet.items()
        ]
        tables.write(job.folder, "scores", scores)
        tables.write(job.folder, "facts", facts)


def _describe(ks: list[int], grid: tuple[int, ...]) -> str:
    if len(ks) == len(grid):
        return "every k"
    if len(ks) <= MAX_LISTED_KS:
        return "k = " + ", ".join(map(str, ks))
    return f"{len(ks)} values of k from {ks[0]} to {ks[-1]}"
