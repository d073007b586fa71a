"""Computes one theorem: its curve, its constants, and the conditions that failed."""

from typing import Annotated

from dualicl.bounds.base import Bound
from dualicl.bounds.shared.curve import Curve, curve
from dualicl.core.records import Row
from dualicl.prompts.base import PromptSource
from dualicl.stages.base import JobContext, JobSpec, of_kind
from dualicl.stages.shared.stored_prompts import stored_blocks, stored_stream
from dualicl.store import tables
from dualicl.worlds.base import World

MAX_LISTED_KS = 6


class BoundsJob(JobSpec):
    stage = "bounds"

    bound: Annotated[Bound, of_kind("bounds")]
    world: Annotated[World, of_kind("worlds")]
    prompts: Annotated[PromptSource, of_kind("prompts")]
    target_group: int | None

    def run(self, job: JobContext) -> None:
        bound, prompts, data = self.bound, self.prompts, job.inputs.get("data")
        blocks, stream = (stored_blocks(data), stored_stream(data)) if data else ((), "")
        result = curve(bound, self.world, prompts, self.target_group, blocks, stream)
        for name, rows in zip(("scores", "facts"), rows_of(bound, result, prompts.k), strict=True):
            tables.write(job.folder, name, rows)


def rows_of(bound: Bound, result: Curve, grid: tuple[int, ...]) -> tuple[list[Row], list[Row]]:
    """Its scores and its facts."""
    scores = [{"metric": bound.metric, "k": k, **e.row()} for k, e in result.values.items()]
    failed = [
        {"name": "failed condition", "text": f"{condition}; fails at {_describe(ks, grid)}"}
        for condition, ks in result.unmet.items()
    ]
    return scores, tables.fact_rows(result.facts) + failed


def _describe(ks: list[int], grid: tuple[int, ...]) -> str:
    if len(ks) == len(grid):
        return "every k"
    if len(ks) <= MAX_LISTED_KS:
        return "k = " + ", ".join(map(str, ks))
    return f"{len(ks)} values of k from {ks[0]} to {ks[-1]}"
