"""Pretrains one network on samples from its world."""

from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.core.spec import specs_within
from dualicl.nn.gpu_locks import as_job
from dualicl.stages.base import JobContext, JobSpec, our_modules
from dualicl.store.fingerprint import fingerprints
from dualicl.training.layout import RESUME_STATE, weights_path
from dualicl.training.recipe import Pretraining
from dualicl.training.stored import StoredTrainings
from dualicl.usercode.copies import keep_copy
from dualicl.usercode.files import UserFile
from dualicl.usercode.reads import inherit

#: These only keep files, or find and hash a user's code and arguments, which are parameters.
FILE_HANDLING = ("store", "usercode.code", "usercode.files", "usercode.scripted")
#: In a batch of a training that shares its GPU: about 1 GB.
SHARING_ACTIVATIONS = 2 * 10**8


class TrainJob(Pretraining, JobSpec):
    stage = "train"

    @property
    def is_small(self) -> bool:
        """Whether it leaves most of a GPU to others. A user's code may be of any size."""
        recipe, shape = self.recipe, self.recipe.architecture(self.world.signature)
        activations = recipe.batch_size * shape.activations_per_sequence
        return not (recipe.code or shape.is_large) and activations <= SHARING_ACTIVATIONS

    def code(self) -> dict[str, str]:
        """The loop, the world and all that they import: not this stage's locks and checks."""
        modules = {
            "dualicl.training.long_run",
            *our_modules(specs_within([self.world, self.recipe])),
        }
        return fingerprints(modules, without=tuple(f"dualicl.{name}" for name in FILE_HANDLING))

    def run(self, job: JobContext) -> dict[str, Any]:
        from dualicl.nn.devices import take_device

        folder = job.folder
        code = store.read_json(folder / store.DESCRIPTION)["code"]
        relatives = StoredTrainings(folder.parent).relatives(self, code)
        inherit(folder, relatives)
        with as_job(job.label, folder.parent.parent / store.LOCKS.name, self.is_small):
            return self.fit(job, take_device(job.options["device"]), relatives)

    def fit(self, job: JobContext, device: Any, relatives: dict[Path, int]) -> dict[str, Any]:
        """Leave the weights in the job's folder. `relatives` are runs with the same first steps."""
        import torch

        from dualicl.nn.devices import device_name
        from dualicl.nn.memory import is_out_of_memory
        from dualicl.nn.unsaved_state import UnsavedState, check_network
        from dualicl.training.continuation import Shortcuts
        from dualicl.training.long_run import pretrain
        from dualicl.training.trainer import Trainer

        folder, recipe, shortcuts = job.folder, self.recipe, Shortcuts(relatives)
        init = weights_path(job.inputs["init"]) if "init" in job.inputs else None
        init = Path(self.init.location) if isinstance(self.init, UserFile) else init
        torch.set_num_threads(job.options["threads"])
        try:
            if recipe.code:
                trial = Trainer(self.world, recipe, self.seeds, device, init)
                check_network(trial.network, trial.unseen)
                del trial  # it holds memory
                keep_copy(recipe.code, recipe.depends, folder)
            trainer, resumed_from = pretrain(
                self, device, folder, job.label, job.stopwatch, shortcuts, init
            )
            if recipe.code:
                # A leak may open only as the weights move.
                check_network(trainer.network, trainer.unseen)
        except UnsavedState:
            (folder / RESUME_STATE).unlink(missing_ok=True)  # resuming would hide the fault
            raise
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise JobError(
                f"the model does not fit in the free memory of {device_name(device)}, "
                "whatever the micro_batch; free that memory, make the model smaller, or use "
                "device: cpu"
            ) from None
        return {
            "device": device_name(device),
            "precision": trainer.passes.precision,
            "micro_batch": min(trainer.passes.micro_batch, recipe.batch_size),
            "compiled": trainer.passes.compiled is not None,
            "parameters": sum(p.numel() for p in trainer.network.parameters()),
            "resumed_from_step": resumed_from,
            **shortcuts.facts(),
        }
