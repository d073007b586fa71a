"""Pretrains one transformer on fresh samples from its world, unless it can adopt one."""

from typing import Any

import torch

from dualicl import store
from dualicl.core.spec import keyed
from dualicl.nn.devices import claim_device, device_name
from dualicl.stages.base import JobContext, restore
from dualicl.training.adoption import prepare
from dualicl.training.lineage import Lineage
from dualicl.training.long_run import train
from dualicl.training.recipe import Training
from dualicl.training.rehearsal import Rehearser


def run(job: JobContext) -> dict[str, Any]:
    params, folder = job.params, job.folder
    world, recipe = restore("worlds", params["world"]), Training(**params["recipe"])
    seeds = (params["seed"], params["model_seed"])
    about = keyed({"recipe": recipe, "world": world, "seeds": seeds})
    code = store.read_json(folder / store.DESCRIPTION)["code"]
    forerunners = Lineage(folder.parent).forerunners(params, code)
    torch.set_num_threads(job.options["threads"])
    torch.set_flush_denormal(True)  # they slow a processor down several times
    locks = folder.parent.parent / store.LOCKS.name
    with claim_device(recipe.device or job.options["device"], locks) as device:
        rehearser = Rehearser(world, recipe, seeds, device, folder)
        behaviour = prepare(rehearser, folder, forerunners)
        trainer = rehearser.trainer()
        resumed_from = train(trainer, folder, about, job.label, job.stopwatch)
    return {
        "device": device_name(device),
        "precision": "bfloat16" if trainer.bfloat16 else "float32",
        "parameters": sum(p.numel() for p in trainer.network.parameters()),
        "resumed_from_step": resumed_from,
        **{key: behaviour[key] for key in ("adopted", "not_adopted") if behaviour.get(key)},
    }
