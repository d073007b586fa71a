"""Draws each seed's demonstrations and queries."""

from typing import Annotated, Literal

from dualicl.prompts.base import Form
from dualicl.prompts.demonstrations import Demonstrations
from dualicl.stages.base import JobContext, JobSpec, of_kind
from dualicl.store import episode_store


class TextDataJob(JobSpec):
    stage = "data"

    modality: Literal["text"] = "text"
    prompts: Annotated[Demonstrations, of_kind("prompts")]
    form: Form
    seed: int

    def run(self, job: JobContext) -> None:
        episode_store.write_episodes(job.folder, self.prompts.episodes(self.seed), self.prompts.k)
