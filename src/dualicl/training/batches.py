"""Fresh training data for each step, a function of the seeds and the step alone."""

import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dualicl.core.draws import Draws, Stream
from dualicl.core.records import Sample
from dualicl.nn.base import as_tensor
from dualicl.training.recipe import TEACHER, Training
from dualicl.worlds.base import World


def integer_seed(seed: int, *stream: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=stream).generate_state(1, np.uint64)[0] >> 1)


class DeviceDraws(Draws):
    """Draws float32 tensors on a device, with no transfer once its constants are there."""

    xp = torch

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.source = torch.Generator(device)
        self.constants: dict[Any, Tensor] = {}

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.source, device=self.device)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.source, device=self.device)

    def constant(self, values: Sequence[Any]) -> Tensor:
        if values not in self.constants:
            self.constants[values] = torch.tensor(values, dtype=torch.float32, device=self.device)
        return self.constants[values]


class Batches:
    def __init__(
        self, world: World, recipe: Training, seeds: tuple[int, int], device: torch.device
    ) -> None:
        self.world, self.recipe, self.seeds, self.device = world, recipe, seeds, device
        self.teacher = None
        if recipe.teacher:
            self.teacher = importlib.import_module(TEACHER).Teacher(recipe.teacher, world, seeds[0])
        # torch's CPU generator keeps only 32 bits of a seed, so long runs would repeat batches.
        on_device = device.type != "cpu" and world.samples_on_device and not self.teacher
        self.device_draws = DeviceDraws(device) if on_device else None

    def draw(self, step: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """`count` sequences of `step`: inputs, the labels that the model sees, and the targets."""
        stream = (self.seeds[0], Stream.TRAINING, self.seeds[1], step)
        if self.device_draws:
            self.device_draws.source.manual_seed(integer_seed(*stream))
            sample = self._sample(self.device_draws, step, count)
            return sample.x, sample.y, self._target(sample)
        sample = self._sample(Draws(*stream), step, count)
        x, y, target = (
            as_tensor(a, self.device) for a in (sample.x, sample.y, self._target(sample))
        )
        return x, y, target

    def _sample(self, draws: Draws, step: int, count: int) -> Sample:
        d, points = self.world.signature.d, self.recipe.points_at(step)
        if (live := self.recipe.dimensions_at(step, d)) < d:
            return self.world.sample_live(draws, count, points, live)
        return self.world.sample(draws, count, points)

    def _target(self, sample: Sample) -> Any:
        if self.teacher:
            return self.teacher(sample)
        return sample.clean if self.recipe.target == "clean" else sample.y
