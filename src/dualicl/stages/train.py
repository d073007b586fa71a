"""Pretrains one network on fresh samples from its world."""

from typing import Any

import torch

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.nn.causality import refuse_peeking
from dualicl.nn.devices import claim_device, device_name
from dualicl.nn.gpu_locks import as_job
from dualicl.nn.memory import is_out_of_memory
from dualicl.nn.unsaved_state import UnsavedState, refuse_unsaved_state
from dualicl.stages.base import JobContext
from dualicl.training.continuation import Shortcuts
from dualicl.training.layout import RESUME_STATE
from dualicl.training.long_run import pretrain
from dualicl.training.recipe import Pretraining
from dualicl.training.stored import StoredTrainings
from dualicl.training.trainer import Trainer
from dualicl.usercode.copies import keep_copy
from dualicl.usercode.peeking import PROBE_PROMPTS


def run(job: JobContext) -> dict[str, Any]:
    model, folder = Pretraining.model_validate(job.params), job.folder
    recipe, code = model.recipe, store.read_json(folder / store.DESCRIPTION)["code"]
    shortcuts = Shortcuts(StoredTrainings(folder.parent).of_other_lengths(model, code))
    torch.set_num_threads(job.options["threads"])
    locks = folder.parent.parent / store.LOCKS.name
    with as_job(job.label, locks), claim_device(job.options["device"], locks) as device:
        try:
            if recipe.code:
                _check_network(Trainer(model.world, recipe, model.seeds, device))
                keep_copy(recipe.code, recipe.depends, folder)
            trainer, resumed_from = pretrain(
                model, device, folder, job.label, job.stopwatch, shortcuts
            )
            if recipe.code:
                _check_network(trainer)  # a leak may open only as the weights move
        except UnsavedState:
            (folder / RESUME_STATE).unlink(missing_ok=True)  # resuming would hide the fault
            raise
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise JobError(
                f"the model does not fit in the free memory of {device_name(device)}, whatever the "
                "micro_batch; free that memory, make the model smaller, or use device: cpu"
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


def _check_network(trainer: Trainer) -> None:
    """Refuse a user's module that peeks or cannot be saved whole. It spoils the trainer."""
    x, y, _ = trainer.unseen(PROBE_PROMPTS)
    refuse_peeking(trainer.network, x, y)
    refuse_unsaved_state(trainer.network, x, y)
