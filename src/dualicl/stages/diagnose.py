"""Diagnoses one linear-mixture experiment: retrieval, ascent, the best k and the crossover."""

from dualicl import tables
from dualicl.diagnosis import diagnose
from dualicl.stages._task import Task, restore


def run(task: Task) -> None:
    params = task.params
    world, prompts = restore("worlds", params["world"]), restore("prompts", params["prompts"])
    facts = diagnose(world, prompts, params["target_group"], params["seed"])
    tables.write(task.folder, "facts", tables.fact_rows(facts))
