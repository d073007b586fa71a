"""Diagnoses one experiment: retrieval, ascent, the best k and the crossover."""

from typing import Annotated

from dualicl.evaluation.diagnosis import diagnose
from dualicl.predictors.bayes import Bayes
from dualicl.prompts.base import PromptSource
from dualicl.stages.base import JobContext, JobSpec, of_kind
from dualicl.store import tables


class DiagnoseJob(JobSpec):
    stage = "diagnose"

    bayes: Annotated[Bayes, of_kind("predictors")]
    prompts: Annotated[PromptSource, of_kind("prompts")]
    target_group: int | None
    seed: int

    def run(self, job: JobContext) -> None:
        facts = diagnose(self.bayes.world, self.prompts, self.target_group, self.seed)
        tables.write(job.folder, "facts", tables.fact_rows(facts))
