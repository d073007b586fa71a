"""Which jobs share a process. Starting Python takes longer than most jobs do."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from dualicl.core.spec import specs_within
from dualicl.plan.costs import cost, is_large_evaluation
from dualicl.plan.job import Job
from dualicl.usercode.code import UserCode

#: In estimated seconds: less is not worth another process, and more keeps other jobs waiting.
SHORTEST_BATCH, LONGEST_BATCH = 10, 150
#: Of a batch that goes ahead of the trainings, so that the first results come within a minute.
EARLY_BATCH = 45
#: Their folders must fit on one command line.
MAX_BATCH_JOBS = 500


def runs_alone(job: Job) -> bool:
    """A cluster may get it, or it runs a user's code, which could disturb the jobs after it."""
    if job.stage in ("train", "implied") or is_large_evaluation(job):
        return True
    return any(isinstance(spec, UserCode) for spec in specs_within(job.params))


def early_batches(pending: Sequence[Job], needs: Mapping[str, Set[str]]) -> list[list[Job]]:
    """Whole experiments that are quick, in the order of `needs`, if slow jobs would hold them up.

    Each has every stage, as a core that waited between two stages would be given to a training.
    A job that several of them need is in each, but the last job of a batch is in no earlier one.
    """
    alone = {job.key for job in pending if runs_alone(job)}
    found: list[dict[Job, float]] = [{}]
    taken: set[Job] = set()
    for keys in needs.values() if alone else ():
        if keys & alone:
            continue
        own = {job: cost(job).core_seconds for job in pending if job.key in keys}
        if own.keys() - taken and sum(own.values()) <= LONGEST_BATCH:
            found += [{}] * (sum(found[-1].values()) >= EARLY_BATCH)
            found[-1] |= {job: own[job] for job in sorted(own, key=lambda job: job not in taken)}
            taken |= own.keys()
    return [list(batch) for batch in found if batch]


def batches(pending: Sequence[Job], needs: Mapping[str, Set[str]], cores: int) -> list[list[Job]]:
    """`pending` has inputs first. `needs` gives each experiment's jobs, by their keys.

    When a job that runs alone fails, Snakemake drops every batch that waits for it. So the jobs
    that follow such a job share a batch only with those of the very same experiments.
    """
    at_risk: set[str] = set()
    groups: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job in pending:
        if runs_alone(job):
            at_risk.add(job.key)
        elif any(needed.key in at_risk for needed in job.inputs.values()):
            at_risk.add(job.key)
            groups[job.stage, *(name for name in needs if job.key in needs[name])].append(job)
        else:
            groups[job.stage,].append(job)
    return [batch for group in groups.values() for batch in _split(group, cores)]


def _split(jobs: list[Job], cores: int) -> list[list[Job]]:
    seconds = {job: cost(job).core_seconds for job in jobs}
    total = int(sum(seconds.values()))
    needed = 1 + max(total // LONGEST_BATCH, len(jobs) // MAX_BATCH_JOBS)
    count = min(len(jobs), max(needed, min(cores, total // SHORTEST_BATCH)))
    dearest_first = sorted(jobs, key=seconds.__getitem__, reverse=True)
    return [dearest_first[start::count] for start in range(count)]
