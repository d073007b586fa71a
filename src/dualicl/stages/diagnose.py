"""Diagnoses one experiment: retrieval, ascent, the best k and the crossover."""

from dualicl.evaluation.diagnosis import diagnose
from dualicl.stages.base import JobContext, restore
from dualicl.store import tables


def run(job: JobContext) -> None:
    params = job.params
    bayes, prompts = restore("predictors", params["bayes"]), restore("prompts", params["prompts"])
    facts = diagnose(bayes.world, prompts, params["target_group"], params["seed"])
    tables.write(job.folder, "facts", tables.fact_rows(facts))
