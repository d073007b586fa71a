"""Runs one predictor on the stored prompts, and scores it."""

from typing import Any

from dualicl.core.setup import Setup
from dualicl.stages.base import JobContext, by_modality


def run(job: JobContext) -> dict[str, Any]:
    return by_modality("evaluate", job)


def setup_of(job: JobContext) -> Setup:
    options = {name: job.options[name] for name in ("device", "batch_size", "run")}
    return Setup(seed=job.params["seed"], store=job.folder.parent.parent, **options)
