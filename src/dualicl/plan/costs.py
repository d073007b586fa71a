"""Rough time and memory for each job, from its size: what a cluster is asked for."""

import math
from collections import Counter
from typing import Any, NamedTuple

from dualicl.plan.job import Job
from dualicl.plan.modalities import MODALITIES
from dualicl.plan.rates import (
    GPU_FLOPS,
    SECONDS_PER_LAYER_STEP,
    START_SECONDS,
    Cost,
    forward_seconds,
    shape_of,
    takes_gpu,
    threads_for,
)

#: Enough to keep a GPU busy, since a training draws its samples there.
CORES_PER_GPU = 2
TIME_MARGIN = 3
#: Many partitions refuse a longer job, and a training that runs out of time resumes.
MAX_TRAINING_MINUTES = 24 * 60
#: A shorter evaluation is not worth a place in a cluster's queue.
CHEAP_SECONDS = 30


class Request(NamedTuple):
    """What a job asks a cluster for, under the names of Snakemake's resources."""

    cpus_per_task: int
    gpu: int
    mem_mb: int
    runtime: int  # minutes


def request(job: Job, attempt: int = 1) -> Request:
    """Each retry asks for more, in case it was the estimate that ended the last attempt."""
    need = cost(job)
    seconds = need.gpu_seconds or need.core_seconds / need.threads
    minutes = attempt * (10 + math.ceil(TIME_MARGIN * seconds / 60))
    return Request(
        cpus_per_task=min(need.threads, CORES_PER_GPU) if need.gpus else need.threads,
        gpu=need.gpus,
        mem_mb=need.memory_mb * (attempt + 1) // 2,
        runtime=min(minutes, MAX_TRAINING_MINUTES) if job.stage == "train" else minutes,
    )


def is_large_evaluation(job: Job) -> bool:
    """Whether it gets a cluster job of its own. A user's function, of unknown size, does."""
    if job.stage != "evaluate":
        return False
    need, predictors = cost(job), [job.params["predictor"], *job.params["references"].values()]
    unknown = any(predictor.runs_users_code for predictor in predictors)
    return unknown or need.core_seconds > CHEAP_SECONDS or need.threads > 1 or need.gpus > 0


def cost(job: Job) -> Cost:
    start = START_SECONDS.get(job.stage, 0.6)
    if job.stage == "train":
        return _training(job, start)
    data = job if job.stage == "data" else job.inputs.get("data")
    if data is None:
        return Cost(start)
    return MODALITIES[data.params["modality"]].cost(job, data, start)


def _training(job: Job, start: float) -> Cost:
    recipe: Any = job.params["recipe"]
    shape = shape_of(job)
    sequences = recipe.steps * recipe.batch_at(recipe.steps // 2)
    calls = start + recipe.steps * shape.layers * SECONDS_PER_LAYER_STEP
    on_core = calls + 3 * sequences * forward_seconds(shape)
    on_gpu = 2 * calls + 3 * sequences * shape.flops_per_sequence / GPU_FLOPS
    activations = min(recipe.batch_size * shape.activations_per_sequence, 10**9)
    # Weights, gradients and two moments, and a copy of most of that while saving.
    memory_mb = 3000 + (28 * shape.block_parameters + 4 * activations) // 10**6
    wants_gpu = takes_gpu(job, on_core, on_gpu, threads_for(shape))
    return Cost(on_core, memory_mb, threads_for(shape), on_gpu if wants_gpu else None)


def duration(seconds: float) -> str:
    for limit, size, unit in ((100, 1, "s"), (6000, 60, "min"), (360_000, 3600, "h")):
        if seconds < limit:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86_400:,.0f} days"


def announce(pending: list[Job], total: int) -> str:
    """How many jobs will run, and roughly what they will cost."""
    if not pending:
        return f"Nothing to compute: all that the study's {total} jobs produce is in the store."
    counts = ", ".join(f"{n} {stage}" for stage, n in Counter(j.stage for j in pending).items())
    return f"{len(pending)} of {total} jobs to run: {counts}.\nEstimated cost: {estimate(pending)}."


def estimate(jobs: list[Job]) -> str:
    """Roughly what `jobs` cost, in words."""
    costs = [cost(job) for job in jobs]
    text = f"{duration(sum(c.core_seconds for c in costs))} of one CPU core"
    if any(c.gpus for c in costs):
        on_gpus = duration(sum(c.gpu_seconds or 0 for c in costs))
        on_cores = duration(sum(c.core_seconds for c in costs if not c.gpus))
        text += f"; or {on_gpus} of one GPU and {on_cores} of one core"
    return text
