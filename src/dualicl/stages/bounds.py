"""Computes one theorem: its curve, its constants, and the conditions that failed."""

from dualicl.bounds.shared.curve import curve
from dualicl.stages.base import JobContext, restore
from dualicl.stages.shared.stored_prompts import stored_blocks, stored_stream
from dualicl.store import tables

MAX_LISTED_KS = 6


def run(job: JobContext) -> None:
    params = job.params
    bound, prompts = restore("bounds", params["bound"]), restore("prompts", params["prompts"])
    world, data = restore("worlds", params["world"]), job.inputs.get("data")
    blocks, stream = (stored_blocks(data), stored_stream(data)) if data else ((), "")
    result = curve(bound, world, prompts, params["target_group"], blocks, stream)

    scores = [{"metric": bound.metric, "k": k, **e.row()} for k, e in result.values.items()]
    facts = tables.fact_rows(result.facts)
    facts += [
        {"name": "failed condition", "text": f"{condition}; fails at {_describe(ks, prompts.k)}"}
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
