"""The posterior that a user's world supplies itself, once it agrees with that world's sampler."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws, Stream
from dualicl.core.prediction import Categorical, Prediction
from dualicl.inference.shared.orthogonality import worst_flaw
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.function import FunctionPredictor
from dualicl.worlds.python import Python

TRIAL_PROMPTS, TRIAL_VALUES, TRIAL_KS = 2000, 4_000_000, 12


def offers(world: Python) -> tuple[type, ...]:
    return (Categorical,) if world.signature.label_classes else ()


def check(world: Python) -> None:
    if not world.has_posterior:
        raise ValueError(
            f"no posterior is known: {world.target} has no method {world.posterior_name}(x, y). "
            "Add one, or list predictors other than bayes"
        )


class OwnPosterior(FunctionPredictor):
    """Its first call shows how long the prompts are, and so the test waits for that."""

    def __init__(self, world: Python, seed: int) -> None:
        name = world.posterior_name
        function, running = getattr(world.instance, name), partial(world.target.running, f".{name}")
        super().__init__(function, f"{world.target}.{name}", world.signature, seed, None, running)
        self.world = world

    def __call__(self, prompts: Sequences) -> Iterator[Prediction]:
        is_first, predictions = not self.checked, super().__call__(prompts)
        if is_first:
            self._test(prompts.y.shape[1], prompts.ks)
        return predictions

    def _test(self, length: int, ks: tuple[int, ...]) -> None:
        width = length * max(self.signature.d, self.signature.label_classes or 1)
        count = max(100, min(TRIAL_PROMPTS, TRIAL_VALUES // width))
        ks = tuple(
            ks[i] for i in np.unique(np.geomspace(1, len(ks), TRIAL_KS).round().astype(int) - 1)
        )
        sample = self.world.sample(Draws(0, Stream.EVALUATION), count, length)
        answers = (answer.mean.T for answer in super().__call__(Sequences(ks, sample.x, sample.y)))
        flaw = worst_flaw(sample, dict(zip(ks, answers, strict=True)), self.signature.label_classes)
        if flaw:
            raise UserCodeError(
                f"{self.name} is not the posterior of {self.world.target}.sample: at k = {flaw.k}, "
                f"blending it with {flaw.towards} lowers its risk by {flaw.saving:.0%} on "
                f"{count:,} prompts from that sampler. Correct it, or make it a python predictor"
            )


def predictor(world: Python, seed: int) -> FunctionPredictor:
    check(world)
    return OwnPosterior(world, seed)
