"""Whether a model's weights can fit where they are to be loaded."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from dualicl.core.errors import JobError
from dualicl.llm.model import Model
from dualicl.nn.memory import free_bytes

#: A name may overstate a size: Mixtral-8x7B has 47B parameters.
LEAST_OF_STATED = 0.75
_GROUPS = Path("/sys/fs/cgroup")


def room(device: torch.device) -> int:
    """In bytes. A container, or a cluster's job, may have less than its machine."""
    if device.type == "cuda":
        return free_bytes(device)
    return min([psutil.virtual_memory().total, *_group_limits()])


def _group_limits() -> list[int]:
    limits = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text(encoding="utf-8").splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            for group in (own, *own.parents):
                for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
                    with suppress(OSError, ValueError):  # the controller is absent, or says "max"
                        limits.append(int((_GROUPS / file).read_text(encoding="ascii")))
    return limits


def fits(model: Model, device: torch.device) -> bool:
    least = model.counted_parameters or LEAST_OF_STATED * (model.known_parameters or 0)
    return least * model.bytes_per_parameter <= room(device)


def require_room(model: Model, device: torch.device) -> None:
    if fits(model, device):
        return
    halved = model.model_copy(update={"precision": "bfloat16"})
    raise JobError(
        f"{model.name} does not fit in memory: its {model.parameters / 1e9:.3g}B parameters take "
        f"{model.parameters * model.bytes_per_parameter / 1e9:.3g} GB in {model.precision}, and "
        f"the {'GPU' if device.type == 'cuda' else 'job'} has {room(device) / 1e9:.3g} GB. "
        + ("Set its precision to bfloat16, or use" if fits(halved, device) else "Use")
        + " a smaller model or a server"
    )
