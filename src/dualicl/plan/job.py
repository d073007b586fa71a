"""A planned job, and the key that names its folder in the store."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.spec import keyed, plain, specs_within
from dualicl.store.fingerprint import PACKAGE, bytes_digest, digest, fingerprints
from dualicl.usercode.code import UserCode
from dualicl.usercode.reads import followed

KEY_LENGTH = 20
#: A training's code is its loop's, which leaves out the locks and checks of its stage.
TRAINING_LOOP = f"{PACKAGE}.training.long_run"
#: These only keep files, or find and hash a user's code and arguments, which are parameters.
FILE_HANDLING = tuple(
    f"{PACKAGE}.{name}"
    for name in ("store", "usercode.code", "usercode.files", "usercode.scripted")
)


@dataclass(frozen=True, eq=False)
class Job:
    """The key covers the parameters, the inputs' keys and the code; not the label or options."""

    stage: str
    label: str
    params: dict[str, Any]
    inputs: dict[str, "Job"] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    #: The key of the stored training that stands in for this one, under ``reuse: parameters``.
    served_by: str | None = None

    @property
    def reused(self) -> bool:
        """Whether other code made its folder. Such a job is never run, and nothing is written."""
        return self.served_by is not None

    @cached_property
    def code(self) -> dict[str, str]:
        trains = self.stage == "train"
        modules = {TRAINING_LOOP if trains else f"{PACKAGE}.stages.{self.stage}"}
        if modality := self.params.get("modality"):
            modules.add(f"{PACKAGE}.stages.{modality}.{self.stage}")
        for spec in specs_within(self.params):
            modules |= {type(spec).__module__, *spec.modules()}
        ours = (name for name in modules if name.startswith(f"{PACKAGE}."))
        return fingerprints(ours, without=FILE_HANDLING if trains else ())

    @cached_property
    def key(self) -> str:
        if self.served_by:
            return self.served_by
        inputs = {name: job.key for name, job in self.inputs.items()}
        identity = [self.stage, keyed(self.params), inputs, self.code]
        key = digest(identity)[:KEY_LENGTH]
        return followed(key) if self.runs_users_code else key

    @cached_property
    def runs_users_code(self) -> bool:
        return any(isinstance(spec, UserCode) for spec in specs_within(self.params))

    @property
    def folder(self) -> Path:
        return store.STORE / self.stage / self.key

    def description(self) -> dict[str, Any]:
        """All that `dualicl.job` needs to run it."""
        return {
            "format": "job/2",
            "stage": self.stage,
            "label": self.label,
            "params": plain(self.params),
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
