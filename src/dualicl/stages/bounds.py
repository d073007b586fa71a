"""Computes one theorem: its curve, its constants, and the conditions that failed."""

from dualicl import prompt_store, tables
from dualicl.bounds._curve import curve
from dualicl.stages._task import Task, restore

MAX_LISTED_KS = 6


def run(task: Task) -> None:
    params = task.params
    bound, prompts = restore("bounds", params["bound"]), restore("prompts", params["prompts"])
    blocks = prompt_store.read_blocks(task.inputs["data"]) if "data" in task.inputs else ()
    result = curve(
        bound, restore("worlds", params["world"]), prompts, params["target_group"], blocks
    )

    scores = [{"metric": bound.metric, "k": k, **e._asdict()} for k, e in result.values.items()]
    facts = tables.fact_rows(result.facts)
    facts += [
        {"name": "failed condition", "text": f"{condition}; fails at {_describe(ks, prompts.k)}"}
        for condition, ks in result.unmet.items()
    ]
    tables.write(task.folder, "scores", scores)
    tables.write(task.folder, "facts", facts)


def _describe(ks: list[int], grid: tuple[int, ...]) -> str:
    if len(ks) == len(grid):
        return "every k"
    if len(ks) <= MAX_LISTED_KS:
        return "k = " + ", ".join(map(str, ks))
    return f"{len(ks)} values of k from {ks[0]} to {ks[-1]}"
