"""Draws the evaluation prompts that all of an experiment's predictors share."""

from dualicl.stages.base import JobContext, by_modality


def run(job: JobContext) -> None:
    by_modality("data", job)
