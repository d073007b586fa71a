"""Chooses where a job computes."""

import warnings

import torch

from dualicl.core.errors import JobError
from dualicl.nn.cuda_support import obstacle, usable_gpus
from dualicl.nn.gpu_locks import CLAIM


def is_present(device: torch.device) -> bool:
    if device.type == "cuda":
        usable = usable_gpus()
        return bool(usable) if device.index is None else device.index in usable
    return device.type != "mps" or torch.backends.mps.is_available()


def resolve_device(wanted: str) -> torch.device:
    """`auto` is CUDA or the CPU. Apple's `mps` is untried, so it has to be asked for."""
    device = torch.device("cuda" if wanted == "auto" else wanted)
    if is_present(device):
        return device
    cause = obstacle() if device.type == "cuda" else None
    if wanted == "auto":
        if cause:
            print(f"dualicl: using the CPU, as {cause}", flush=True)
        return torch.device("cpu")
    cause = cause or f"torch {torch.__version__} finds no such device here"
    raise JobError(f"device: {wanted} was asked for, but {cause}; or use device: auto or cpu")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(device)})"
    return device.type


def take_device(wanted: str) -> torch.device:
    """In a job, this waits for a share of a GPU, and gives the same one ever after."""
    if (claim := CLAIM.get()) is None:
        return unclaimed_device(wanted)
    device = resolve_device(wanted)
    if device.type != "cuda":
        return device
    usable = usable_gpus()
    # By UUID, because under a scheduler every job sees its own GPU as number 0.
    index = usable[claim.card([str(torch.cuda.get_device_properties(i).uuid) for i in usable])]
    torch.cuda.set_device(index)
    # By default cuDNN rounds float32 to TF32, in a language model's convolutions too.
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda", index)


def unclaimed_device(wanted: str) -> torch.device:
    """For use outside a job: with no lock, and the CPU in place of a device that is absent."""
    try:
        device = resolve_device(wanted)
    except JobError as error:
        warnings.warn(f"using the CPU; {error}", stacklevel=2)
        return torch.device("cpu")
    if device.type == "cuda" and device.index is None:
        usable, current = usable_gpus(), torch.cuda.current_device()
        return torch.device("cuda", current if current in usable else usable[0])
    return device
