"""Settles `device: auto` for each job, from its estimated cost."""

from dataclasses import replace

from dualicl.plan.costs import cost
from dualicl.plan.job import Job
from dualicl.plan.rates import wanted_device


def placed(job: Job) -> Job:
    """It keeps `auto`, a GPU if there is one, only if it would gain from that."""
    device = wanted_device(job)
    if device == "auto" and not cost(job).gpus:
        device = "cpu"
    return replace(job, options=job.options | {"device": device})
