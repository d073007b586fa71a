"""A planned job, and the key that names its folder in the store."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.spec import keyed
from dualicl.stages.base import JobSpec
from dualicl.store.fingerprint import bytes_digest, digest
from dualicl.usercode.code import codes_within
from dualicl.usercode.reads import followed

KEY_LENGTH = 20


@dataclass(frozen=True, eq=False)
class Job:
    """The key covers the parameters, the inputs' keys and the code; not the label or options."""

    label: str
    params: JobSpec
    inputs: dict[str, "Job"] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    #: The key of the stored training that stands in for this one, under ``reuse: parameters``.
    served_by: str | None = None

    @property
    def stage(self) -> str:
        return self.params.stage

    @property
    def reused(self) -> bool:
        """Whether other code made its folder. Such a job is never run, and nothing is written."""
        return self.served_by is not None

    @cached_property
    def code(self) -> dict[str, str]:
        return self.params.code()

    @cached_property
    def key(self) -> str:
        if self.served_by:
            return self.served_by
        inputs = {name: job.key for name, job in self.inputs.items()}
        identity = [self.stage, keyed(self.params), inputs, self.code]
        key = digest(identity)[:KEY_LENGTH]
        return followed(key, codes_within(self.params)) if self.runs_users_code else key

    @cached_property
    def runs_users_code(self) -> bool:
        return bool(codes_within(self.params))

    @property
    def folder(self) -> Path:
        return store.STORE / self.stage / self.key

    def description(self) -> dict[str, Any]:
        """All that `dualicl.job` needs to run it."""
        return {
            "format": "job/2",
            "stage": self.stage,
            "label": self.label,
            "params": self.params.stored(),
            "inputs": {name: f"{job.stage}/{job.key}" for name, job in self.inputs.items()},
            "options": self.options,
            "code": self.code,
            "code_bytes": bytes_digest(self.code),
        }


def with_inputs(jobs: list[Job]) -> dict[str, Job]:
    """Key -> job, for `jobs` and all that they need; inputs come first, and equal jobs once."""
    found: dict[str, Job] = {}

    def visit(job: Job) -> None:
        if job.key not in found:
            for needed in job.inputs.values():
                visit(needed)
            found[job.key] = job

    for job in jobs:
        visit(job)
    return found
