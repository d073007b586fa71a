"""Runs one predictor on the stored prompts, and scores it."""

from typing import Any

from dualicl import store
from dualicl.core.setup import Setup
from dualicl.nn.gpu_locks import as_job
from dualicl.stages.base import JobContext, by_modality


def run(job: JobContext) -> dict[str, Any]:
    with as_job(job.label, job.folder.parent.parent / store.LOCKS.name):
        return by_modality("evaluate", job)


def setup_of(job: JobContext) -> Setup:
    options = {name: job.options[name] for name in ("device", "batch_size", "run")}
    return Setup(seed=job.params["seed"], store=job.folder.parent.parent, **options)
