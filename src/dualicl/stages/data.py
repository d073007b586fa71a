"""Draws the evaluation prompts that all of an experiment's predictors share."""

from typing import Any

from dualicl.stages.base import JobContext, by_modality


def run(job: JobContext) -> Any:
    return by_modality("data", job)
