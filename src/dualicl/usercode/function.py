"""Runs a user's ``predict(x, y)`` on blocks of prompts, and trusts nothing that it returns."""

import copy
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws, Stream
from dualicl.core.gaussian_mixture import Components, GaussianMixture
from dualicl.core.prediction import Categorical, PointPrediction, Prediction
from dualicl.core.records import Array, Floats, Signature
from dualicl.core.spec import nesting
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.distributions import as_mixture, check_mixture, returned_array, returned_parts
from dualicl.usercode.peeking import find_leak, remembers_first_batch
from dualicl.usercode.seeding import seeded, start_cuda
from dualicl.usercode.state import fresh_copy


class FunctionPredictor:
    def __init__(
        self,
        function: Callable[[Array, Array], Any],
        name: str,
        signature: Signature,
        seed: int,
        batch_size: int | None = None,
        running: Callable[[], AbstractContextManager[None]] = nullcontext,
        gives_distribution: bool | None = False,
        fresh: Callable[[], "FunctionPredictor"] | None = None,
    ) -> None:
        """If `gives_distribution` is None, the function's first answer shows it.

        `fresh` builds it anew, with nothing that a call has left. By default it is copied.
        """
        self.fresh = fresh
        self.function, self.name, self.signature = function, name, signature
        self.seed, self.batch_size, self.running = seed, batch_size, running
        self.checked, self.gives_mixture = False, not signature.label_classes and gives_distribution

    def __call__(self, prompts: Sequences) -> Iterator[Prediction]:
        start_cuda()
        ks, size = prompts.ks, self.batch_size or len(prompts.x)
        fresh = None if self.checked else self.fresh or self._copier()
        answers = np.concatenate(
            [
                self._call(prompts.x[i : i + size], prompts.y[i : i + size], ks, prompts.first + i)
                for i in range(0, len(prompts.x), size)
            ]
        )
        if fresh:
            self._refuse_peeking(prompts.x[:size], prompts.y[:size], ks, fresh)
            self.checked = True
        if self.signature.label_classes:
            with np.errstate(divide="ignore"):
                answers /= answers.sum(axis=2, keepdims=True)  # or a log loss could cheat
                return map(Categorical, np.log(answers).transpose(1, 2, 0))
        if self.gives_mixture:
            return map(_mixture, answers.transpose(1, 2, 3, 0))
        return map(PointPrediction, answers.T)

    def _copier(self) -> Callable[[], "FunctionPredictor"]:
        """Gives copies of the function as it is now."""
        with self.running():
            untouched = fresh_copy(self.function)

        def fresh() -> FunctionPredictor:
            twin = copy.copy(self)
            with self.running():
                twin.function = fresh_copy(untouched)
            return twin

        return fresh

    def _refuse_peeking(
        self, x: Array, y: Array, ks: tuple[int, ...], fresh: Callable[[], "FunctionPredictor"]
    ) -> None:
        answer = partial(self._call, ks=ks)
        if leak := find_leak(answer, x, y, ks, self.signature):
            raise UserCodeError(f"{self.name} peeks: {leak}")
        if remembers_first_batch(
            answer, lambda: partial(fresh()._call, ks=ks), x, y, self.signature
        ):
            raise UserCodeError(
                f"{self.name} peeks: its answers change with the first batch that it was given, "
                "which holds the labels to be predicted. Fit it on prompts that it draws itself"
            )

    def _call(self, x: Array, y: Array, ks: tuple[int, ...], first: int = 0) -> Floats:
        """(prompts, ks) answers; then an axis of classes, or for a mixture (3, components)."""
        seed = int(Draws(self.seed, Stream.EVALUATION, first).generator.integers(2**32))
        with seeded(seed), self.running():  # so a function that samples repeats on every run
            # Copies, since the function may write to them and the prompts are shared.
            returned = self.function(x.copy(order="C"), y.copy(order="C"))
        what = f"what {self.name} returns"
        if self.gives_mixture is None:
            self.gives_mixture = isinstance(returned, tuple) and nesting(returned) > 2
        if self.gives_mixture:
            parts = [returned_array(part, what) for part in returned_parts(self.name, returned)]
            mixture = np.ma.stack(as_mixture(self.name, parts, y.shape), axis=2)
            weights, means, variances = np.moveaxis(self._scored(mixture, ks), 2, 0)
            check_mixture(self.name, weights, variances, ks)
            return np.stack([weights, means, np.sqrt(variances)], axis=2)
        given, classes = returned_array(returned, what), self.signature.label_classes
        expected = (*y.shape, classes) if classes else y.shape
        if given.shape != expected:
            raise UserCodeError(
                f"{self.name} returned shape {given.shape} for x of shape {x.shape}; "
                f"it must be {expected}, (prompts, n{', classes' if classes else ''})"
                + ". For a distribution, use kind: python_distribution"
                * (type(returned) is tuple)
            )
        answers = self._scored(given, ks)
        if classes and (answers.min() < 0 or np.abs(answers.sum(axis=2) - 1).max() > 1e-3):
            raise UserCodeError(f"{self.name} must return probabilities that sum to 1")
        return answers

    def _scored(self, given: Array, ks: tuple[int, ...]) -> Floats:
        if len(bad := np.argwhere(np.ma.getmaskarray(given)[:, ks])):
            raise UserCodeError(
                f"{self.name} returned a masked entry at k = {ks[bad[0][1]]}; "
                "fill it with a prediction, as in .filled(0)"
            )
        answers = np.asarray(given)[:, ks].astype(np.float64)
        if len(bad := np.argwhere(~np.isfinite(answers))):
            value = "NaN" if np.isnan(answers[tuple(bad[0])]) else "an infinite value"
            raise UserCodeError(f"{self.name} returned {value} at k = {ks[bad[0][1]]}")
        return answers


def _mixture(parts: Floats) -> GaussianMixture:
    weights, means, deviations = parts
    with np.errstate(divide="ignore"):
        return GaussianMixture.of(
            Components(np.log(weights / weights.sum(0)), means, deviations**2)
        )
