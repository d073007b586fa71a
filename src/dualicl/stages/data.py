"""Draws the prompts of numbers that all of an experiment's predictors share."""

from typing import Annotated, Literal

from dualicl.core.spec import plain
from dualicl.prompts.base import Form, PromptSource
from dualicl.stages.base import JobContext, JobSpec, of_kind
from dualicl.store import prompt_store
from dualicl.worlds.base import World


class DataJob(JobSpec):
    stage = "data"

    modality: Literal["numbers"] = "numbers"
    prompts: Annotated[PromptSource, of_kind("prompts")]
    form: Form
    seed: int
    #: Only where rare prompts are drawn on purpose, which depends on these.
    world: Annotated[World, of_kind("worlds")] | None = None
    target_group: int | None = None

    def run(self, job: JobContext) -> dict[str, str]:
        """Of a quasi-Monte Carlo or weighted sample, only the recipe is stored."""
        if self.form == "sequences" and self.world is None:
            prompt_store.write_sequences(
                job.folder, self.prompts.samples(self.seed), self.prompts.k
            )
        else:
            recipe = {key: getattr(self, key) for key in ("prompts", "seed", "form", "world")}
            prompt_store.write_recipe(job.folder, plain(recipe))
        return {"stream": self.prompts.stream(self.seed, self.form)}
