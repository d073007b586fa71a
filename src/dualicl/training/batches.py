"""Training data for each step, a function of the seeds and the step alone."""

import importlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dualicl.core.draws import Draws, Stream
from dualicl.core.records import Array, Sample
from dualicl.nn.base import as_tensor
from dualicl.training.recipe import TEACHER, Training
from dualicl.worlds.base import World

DATASET_CHUNK = 256
#: Inputs, the labels that the model sees, and the targets.
Batch = tuple[Tensor, Tensor, Tensor]


def training_stream(seeds: tuple[int, ...], step: int) -> tuple[int, ...]:
    return seeds[0], Stream.TRAINING, seeds[1], step, *seeds[2:]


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
    """`seeds` are the study's and the model's, and then any that set a fine-tuning apart."""

    def __init__(
        self, world: World, recipe: Training, seeds: tuple[int, ...], device: torch.device
    ) -> None:
        self.world, self.recipe, self.seeds, self.device = world, recipe, seeds, device
        self.teacher = None
        if recipe.teacher:
            self.teacher = importlib.import_module(TEACHER).Teacher(recipe.teacher, world, seeds[0])
        # torch's CPU generator keeps only 32 bits of a seed, so long runs would repeat batches.
        on_device = device.type != "cpu" and world.samples_on_device and not self.teacher
        self.device_draws = DeviceDraws(device) if on_device else None
        self._shuffled: tuple[int, Array] = -1, None

    def of_step(self, step: int) -> Batch:
        recipe = self.recipe
        if not recipe.dataset_size:
            return self.draw(step, recipe.batch_at(step))
        places = self._starts[step] + np.arange(recipe.batch_at(step))
        epochs, places = np.divmod(places, recipe.dataset_size)
        chosen = [self._order(int(e))[places[epochs == e]] for e in np.unique(epochs)]
        rows = as_tensor(np.concatenate(chosen), self.device)
        x, y, target = (part[rows, : recipe.points_at(step)] for part in self._dataset)
        return x, y, target

    def draw(self, step: int, count: int) -> Batch:
        """`count` new sequences."""
        stream = training_stream(self.seeds, step)
        if self.device_draws:
            self.device_draws.source.manual_seed(integer_seed(*stream))
            sample = self._sample(self.device_draws, step, count)
            return sample.x, sample.y, self._target(sample)
        return self._on_device(self._sample(Draws(*stream), step, count))

    def _on_device(self, sample: Sample) -> Batch:
        x, y, target = (
            as_tensor(a, self.device) for a in (sample.x, sample.y, self._target(sample))
        )
        return x, y, target

    @cached_property
    def _dataset(self) -> list[Tensor]:
        """Drawn by NumPy, so that it is the same on every device."""
        size, length = self.recipe.dataset_size or 0, self.recipe.context
        streams = (training_stream(self.seeds, first) for first in range(0, size, DATASET_CHUNK))
        chunks = (self.world.sample(Draws(*stream), DATASET_CHUNK, length) for stream in streams)
        return [torch.cat(part)[:size] for part in zip(*map(self._on_device, chunks), strict=True)]

    @cached_property
    def _starts(self) -> Array:
        """How many sequences come before each step."""
        return np.cumsum([0, *map(self.recipe.batch_at, range(self.recipe.steps))])

    def _order(self, epoch: int) -> Array:
        if self._shuffled[0] != epoch:
            draws = Draws(self.seeds[0], Stream.SHUFFLING, *self.seeds[1:], epoch)
            self._shuffled = epoch, draws.generator.permutation(self.recipe.dataset_size or 0)
        return self._shuffled[1]

    def _sample(self, draws: Draws, step: int, count: int) -> Sample:
        d, points = self.world.signature.d, self.recipe.points_at(step)
        if (live := self.recipe.dimensions_at(step, d)) < d:
            return self.world.sample_live(draws, count, points, live)
        return self.world.sample(draws, count, points)

    def _target(self, sample: Sample) -> Any:
        if self.teacher:
            return self.teacher(sample)
        return sample.clean if self.recipe.target == "clean" else sample.y
