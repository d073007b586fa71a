"""Draws the evaluation prompts that all of an experiment's predictors share."""

from dualicl import prompt_store
from dualicl.stages._task import Task, restore


def run(task: Task) -> None:
    source, seed = restore("prompts", task.params["prompts"]), task.params["seed"]
    if task.params["form"] == "sequences":
        prompt_store.write_sequences(task.folder, source.samples(seed), source.k)
    else:
        blocks = source.blocks(seed, "statistics")
        prompt_store.write_statistics(task.folder, blocks, source.k, source.signature.d)
