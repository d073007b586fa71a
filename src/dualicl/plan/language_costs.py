"""What a job costs for the language models that it asks."""

from dualicl.plan.job import Job
from dualicl.plan.rates import CORE_FLOPS, GPU_FLOPS, LARGE_THREADS, Cost
from dualicl.predictors.base import Needs

LOADING_SECONDS = 10.0


def asking_cost(job: Job, needs: list[Needs], seconds: float) -> Cost:
    """`seconds` are those of the job's other work."""
    seconds += sum(need.seconds for need in needs)
    if not (parameters := max((need.parameters for need in needs), default=0)):
        return Cost(seconds)
    flops = sum(2 * need.parameters * need.tokens for need in needs)
    seconds += LOADING_SECONDS
    on_gpu = seconds + flops / GPU_FLOPS if job.options["device"] in ("auto", "cuda") else None
    # Small models go faster side by side; large ones would not fit in memory so.
    threads = LARGE_THREADS if parameters > 10**9 else 1
    memory_mb = 2000 + sum(need.bytes for need in needs) * 3 // (2 * 10**6)
    return Cost(seconds + flops / CORE_FLOPS, memory_mb, threads, on_gpu)
