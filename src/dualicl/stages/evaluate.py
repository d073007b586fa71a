"""Runs one predictor on the stored prompts, and scores it."""

from typing import Any

from dualicl.stages.base import JobContext, by_modality
from dualicl.stages.shared.predicting import sharing_gpus


def run(job: JobContext) -> dict[str, Any]:
    with sharing_gpus(job):
        return by_modality("evaluate", job)
