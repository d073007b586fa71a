"""One pretraining run's state, and its step. It touches no file and never waits for a GPU."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.parameter import is_lazy
from torch.optim import Adam, AdamW, Optimizer

from dualicl.core.draws import Stream
from dualicl.nn.network import build_network
from dualicl.nn.paired_start import pair
from dualicl.nn.weights import load_tensors
from dualicl.nn.weights_header import read_header
from dualicl.training.batches import Batches, integer_seed
from dualicl.training.muon import Muon
from dualicl.training.passes import Passes
from dualicl.training.recipe import Training
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.seeding import seeded
from dualicl.worlds.base import World

CALIBRATION_SEQUENCES, SIZING_SEQUENCES = 1024, 24
KEPT_BYTES = 31 * 2**20
#: Of each earlier layer's loss at the peak rate. It falls with the rate, so the last one's decides.
DRAFT_WEIGHT = 0.3
#: AdamW's rate beside Muon, as a share of `lr`.
ADAM_SHARE = {"gpt2": 0.2}


def make_optimizers(passes: Passes, recipe: Training) -> list[Optimizer]:
    network, device = passes.network, passes.device
    shared: dict[str, Any] = {"lr": recipe.lr, "weight_decay": recipe.weight_decay}
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    # The fused kernel walks through memory, whatever the strides.
    is_plain = all(weights.is_contiguous() and not weights.is_complex() for weights in trained)
    fused = device.type in ("cpu", "cuda") and is_plain
    if recipe.optimizer != "muon":
        kind = AdamW if recipe.optimizer == "adamw" else Adam
        return [kind(trained, fused=fused, **shared)]
    matrices = [m for m in network.hidden_matrices() if m.requires_grad and not m.is_complex()]
    others = [p for p in trained if not any(p is matrix for matrix in matrices)]
    momentum = 0.9 if recipe.recipe in ("fast", "gpt2") else 0.95
    optimizers: list[Optimizer] = []
    if matrices:
        optimizers.append(Muon(matrices, momentum=momentum, bfloat16=passes.bfloat16, **shared))
    if others:
        shared["lr"] *= ADAM_SHARE.get(recipe.recipe, 1)
        optimizers.append(AdamW(others, betas=(0.9, 0.99), fused=fused, **shared))
    return optimizers


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


class Trainer:
    def __init__(
        self,
        world: World,
        recipe: Training,
        seeds: tuple[int, int],
        device: torch.device,
        init: Path | None = None,
    ) -> None:
        """`init` is a file of weights to start from."""
        self.recipe, self.device, self.step = recipe, device, 0
        # Once glibc has freed a block this large, it keeps a step's memory for the next step.
        torch.empty(KEPT_BYTES, dtype=torch.uint8)
        before = read_header(init).training if init else {}
        #: How many trainings came before it. None of them had the same data.
        self.generation = before.get("generation", 0) + 1 if init else 0
        self.batches = Batches(world, recipe, (*seeds, self.generation) if init else seeds, device)
        seed = before.get("initial_seed", integer_seed(seeds[0], Stream.INITIALISATION, seeds[1]))
        self.network = build_network(recipe.architecture(world.signature), recipe.code, seed)
        if recipe.start == "paired" and not self.network.shape.reads_text:
            with seeded(seed + 1):
                pair(self.network)
        self.network.to(device)
        if init:
            self._start_from(init)
        else:
            self.network.calibrate(lambda: self.unseen(CALIBRATION_SEQUENCES))
        self._size_lazy_layers()
        #: The weights that show a divergence. A mask may be infinite from the start.
        self._watched = [
            p for p in self.network.parameters() if not recipe.code or p.isfinite().all()
        ]
        self.losses = torch.zeros(recipe.steps, device=device)
        self.passes = Passes(self.network, recipe, device)
        self.optimizers = make_optimizers(self.passes, recipe)

    def _start_from(self, weights: Path) -> None:
        """The units of the inputs and labels are among them, and stay."""
        try:
            self.network.load_state_dict(load_tensors(weights))
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:300]
            raise UserCodeError(f"init: {weights} does not fit this network: {cause}") from None

    def _size_lazy_layers(self) -> None:
        """They get their shapes from a first call, and the optimisers go by shape."""
        network = self.network

        def lazy() -> list[str]:
            return [name for name, t in network.state_dict(keep_vars=True).items() if is_lazy(t)]

        for training in (False, True):
            if lazy():
                with seeded(network.seed + 1), torch.no_grad(), network.running():
                    network.train(training)(*self.unseen(SIZING_SEQUENCES)[:2])
        network.train()
        if unused := lazy():
            raise UserCodeError(f"{network.code} never uses its lazy tensor '{unused[0]}'")

    def unseen(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Sequences of the full length that no step trains on."""
        return self.batches.draw(self.recipe.unseen_step, count)

    def advance(self) -> None:
        """Take the next step."""
        step, rate = self.step, self.recipe.rate_at(self.step)
        batch = self.batches.of_step(step)
        with self.network.running(), self._own_randomness(step):
            self.losses[step] = self.passes.backward(batch, DRAFT_WEIGHT * rate)
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        for optimizer in self.optimizers:
            if isinstance(optimizer, Muon) and self.recipe.whitens_at(step):
                optimizer.whiten(self.network, *(a[: self.passes.micro_batch] for a in batch[:2]))
            for group in optimizer.param_groups:
                group["lr"] = rate * optimizer.defaults["lr"]
            optimizer.step()
            optimizer.zero_grad()
        self.step += 1

    def _own_randomness(self, step: int) -> AbstractContextManager[None]:
        """So that a user's module with dropout resumes to the same weights too."""
        if not self.network.code:
            return nullcontext()
        return seeded(
            integer_seed(self.network.seed, step, *(self.batches.seeds if self.generation else ()))
        )

    def first_bad_step(self) -> int | None:
        """The step, from 1, at which training stopped being finite. This waits for the device."""
        bad = (~self.losses[: self.step].isfinite()).nonzero()
        if len(bad):
            return int(bad[0]) + 1
        finite = [weights.isfinite().all() for weights in self._watched]
        return self.step if finite and not torch.stack(finite).all() else None

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs. The data and the schedules follow from the step."""
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, entries in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer{number}/{index}/{k}": v for k, v in entries.items()}
        return tensors | {"losses": self.losses[: self.step]}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.network.load_state_dict(_under("network/", tensors))
        for number, optimizer in enumerate(self.optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for name, value in _under(f"optimizer{number}/", tensors).items():
                index, key = name.split("/")
                state.setdefault(int(index), {})[key] = value.clone()
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
            for weights, entries in optimizer.state.items():
                for key, value in entries.items():
                    if value.shape == weights.shape and not weights.is_contiguous():
                        # As in an unbroken run, since the layout affects rounding.
                        entries[key] = torch.empty_like(weights).copy_(value)
        self.step = len(tensors["losses"])
        self.losses[: self.step] = tensors["losses"]
