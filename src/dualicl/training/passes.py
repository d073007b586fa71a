"""How a batch's forward and backward passes run on a device: precision, size and compilation."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from dualicl.core.errors import JobError
from dualicl.nn.base import EVERY_K, Network
from dualicl.nn.memory import free_bytes, halved, halving, is_out_of_memory
from dualicl.nn.precision import autocast, has_bfloat16, is_recurrent, without_tf32
from dualicl.training.recipe import Training

#: Activations kept for one backward pass on a CPU: about 2 GB. Fixed, since it affects rounding.
CPU_ACTIVATIONS = 5 * 10**8
BYTES_PER_ACTIVATION = {"bfloat16": 3, "float32": 5}
#: Still to come for each weight: a gradient, two moments and a working copy.
WEIGHT_COPIES = 4
#: The rest is for workspaces and fragmentation.
USABLE_MEMORY = 0.85
#: Compiling takes about a minute, which only a long run on a GPU earns back.
COMPILE_FROM_FLOPS = 1e16


class Passes:
    def __init__(self, network: Network, recipe: Training, device: torch.device) -> None:
        self.network, self.device = network, device
        self.scored = slice(-1, None) if recipe.loss_on == "query" else EVERY_K
        self.bfloat16 = _in_bfloat16(network, recipe, device)
        self.micro_batch = recipe.micro_batch or self._fitting(recipe.batch_size)
        compiles = self._worth_compiling(recipe) if recipe.compile is None else recipe.compile
        self.compiled: Callable[..., list[Tensor]] | None = None
        if compiles:
            self.compiled = torch.compile(network.drafts)
        sizes = (recipe.batch_at, recipe.points_at)
        self._draft_weight = 0.0
        self._growing_axes = [i for i, at in enumerate(sizes) if at(0) != at(recipe.steps - 1)]

    @property
    def precision(self) -> str:
        return "bfloat16" if self.bfloat16 else "float32"

    def backward(self, batch: Sequence[Tensor], draft_weight: float = 0.0) -> Tensor:
        """Leave the gradients of the batch's mean loss in the network, and return that loss.

        The gradients also have those of the earlier layers' losses, times `draft_weight`.
        """
        self._draft_weight = draft_weight
        tried = min(self.micro_batch, len(batch[0]))
        with without_tf32():
            loss, size = halving(partial(self._compiled_or_not, batch), tried)
        if size < tried:
            self.micro_batch = size
            _notify(f"the GPU's memory ran out, so micro_batch is now {size}")
        return loss

    def _compiled_or_not(self, batch: Sequence[Tensor], size: int) -> Tensor:
        if self.compiled is None:
            return self._accumulate(batch, size)
        try:
            return self._accumulate(batch, size)
        except Exception as error:  # the compiler's failures have no common class
            if isinstance(error, JobError) or is_out_of_memory(error):
                raise
            cause = _cause(error)
        self.compiled = None
        loss = self._accumulate(batch, size)  # a fault of the network itself is raised here
        _notify(f"going on without torch.compile, which failed: {cause}")
        return loss

    def _accumulate(self, batch: Sequence[Tensor], size: int) -> Tensor:
        self.network.zero_grad()  # a failed attempt leaves some behind
        total = torch.zeros((), device=self.device)
        for x, y, target in zip(*(part.split(size) for part in batch), strict=True):
            with autocast(self.device, self.bfloat16):
                drafts = self._forward(x, y)
            share, scored = len(x) / len(batch[0]), target[:, self.scored]
            *earlier, loss = (self.network.head.loss(each, scored) * share for each in drafts)
            total.add_(loss.detach())
            if earlier:
                loss = loss + self._draft_weight * sum(earlier)
            # In the labels' own units the gradients could fall below Adam's epsilon.
            (loss / self.network.head.loss_unit(self.network.label_scale)).backward()
        for weights in self.network.parameters() if self.network.code else ():
            if weights.grad is not None and weights.grad.is_sparse:  # no optimiser here takes one
                weights.grad = weights.grad.to_dense()
        return total

    def _forward(self, x: Tensor, y: Tensor) -> list[Tensor]:
        # A size of 1 would get a compilation of its own.
        if self.compiled is None or 1 in y.shape[:2]:
            return self.network.drafts(x, y, self.scored)
        # So would a view, for the size and strides of the tensor behind it.
        x, y = (part.clone(memory_format=torch.contiguous_format) for part in (x, y))
        for part in (x, y):
            for axis in self._growing_axes:
                torch._dynamo.maybe_mark_dynamic(part, axis)
        return self.compiled(x, y, self.scored)

    def _fitting(self, batch_size: int) -> int:
        activations = self.network.shape.activations_per_sequence
        if self.device.type != "cuda":
            return max(1, CPU_ACTIVATIONS // activations)
        weights = sum(p.nbytes for p in self.network.parameters())
        room = USABLE_MEMORY * free_bytes(self.device) - WEIGHT_COPIES * weights
        # By halves, so that a little more or less free memory does not change the rounding.
        size = batch_size
        while size > 1 and size * activations * BYTES_PER_ACTIVATION[self.precision] > room:
            size = halved(size)
        return size

    def _worth_compiling(self, recipe: Training) -> bool:
        flops = 3 * self.network.shape.flops_per_sequence * recipe.batch_size * recipe.steps
        traceable = not is_recurrent(self.network) and not self.network.code
        return self.device.type == "cuda" and traceable and flops > COMPILE_FROM_FLOPS


def _in_bfloat16(network: Network, recipe: Training, device: torch.device) -> bool:
    if recipe.precision == "auto":
        gains = device.type != "cpu" or network.shape.trains_unfused
        # A user's module may need every digit.
        return gains and has_bfloat16(device) and not is_recurrent(network) and not network.code
    if recipe.precision == "bfloat16" and is_recurrent(network):
        raise JobError(
            f"{network.code} has a recurrent layer, which cuDNN would run in float16 under "
            "precision: bfloat16; use float32 or auto"
        )
    return recipe.precision == "bfloat16"


def _cause(error: Exception) -> str:
    inner = getattr(error, "inner_exception", error)
    return f"{type(inner).__name__}: {inner}".splitlines()[0][:200]


def _notify(text: str) -> None:
    print(f"train    {text}", flush=True)
