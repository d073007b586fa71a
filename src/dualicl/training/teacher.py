"""The exact posterior's means as targets, for ``target: posterior``.

It is imported by name, so that only such trainings have the posterior's code in their keys.
"""

import importlib

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.records import Floats, Sample
from dualicl.worlds.base import World


class Teacher:
    def __init__(self, posterior: str, world: World, seed: int) -> None:
        self.predict = importlib.import_module(posterior).predictor(world, seed)

    def __call__(self, sample: Sample) -> Floats:
        prompts = Sequences(tuple(range(sample.y.shape[1])), sample.x, sample.y)
        return np.stack([prediction.mean for prediction in self.predict(prompts)], axis=1)
