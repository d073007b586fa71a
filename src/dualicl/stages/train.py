"""Pretrains one transformer on fresh samples from its world."""

from typing import Any

import torch

from dualicl import store
from dualicl.nn.devices import claim_device, device_name
from dualicl.spec import plain
from dualicl.stages._task import Task, restore
from dualicl.training.long_run import train
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer


def run(task: Task) -> dict[str, Any]:
    params = task.params
    world, recipe = restore("worlds", params["world"]), Training(**params["recipe"])
    seeds = (params["seed"], params["model_seed"])
    about = plain({"recipe": recipe, "world": world, "seeds": seeds}, keyed_only=True)
    torch.set_num_threads(task.options["threads"])
    torch.set_flush_denormal(True)  # they slow a processor down several times
    locks = task.folder.parent.parent / store.LOCKS.name
    with claim_device(recipe.device or task.options["device"], locks) as device:
        trainer = Trainer(world, recipe, seeds, device)
        resumed_from = train(trainer, task.folder, about, task.label)
    return {
        "device": device_name(device),
        "precision": "bfloat16" if trainer.bfloat16 else "float32",
        "parameters": sum(p.numel() for p in trainer.network.parameters()),
        "resumed_from_step": resumed_from,
    }
