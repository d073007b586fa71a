"""Garg et al.'s prompts from outside the training distribution of a function class.

Shifts that move only the query are the metric `shifted_queries`, since here each query is also
an example for the later ones.
"""

from typing import Any, Literal, Self, cast

import numpy as np
from pydantic import model_validator

from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.records import Floats, Sample
from dualicl.core.spec import BadKeyError, Positive
from dualicl.prompts.base import OfWorld
from dualicl.worlds.shared.functions import FunctionClass, Functions

SCALINGS = ("scaled_inputs", "scaled_function")


class Shifted(OfWorld):
    kind: Literal["shifted"] = "shifted"
    #: `skewed_covariance` gives the inputs eigenvalues 1/i², and `half_subspace` makes half of them
    #: 0, at trace d in a random basis. `one_orthant` puts all inputs in one random orthant.
    #: `noisy_labels` adds noise, and shrinks labels back to their size. The scalings multiply x or
    #: f.
    shift: Literal[
        "none",
        "skewed_covariance",
        "half_subspace",
        "one_orthant",
        "noisy_labels",
        "scaled_inputs",
        "scaled_function",
    ]
    #: The factor of a scaling, or the standard deviation of the noise that is added. Required for a
    #: scaling; 1 for `noisy_labels`.
    by: Positive = 1.0

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if values.get("shift") in SCALINGS and "by" not in values:
            raise BadKeyError("by", f"missing; {values['shift']} needs its factor")
        return super().expand(values, short, context)

    @model_validator(mode="after")
    def _check_shift(self) -> Self:
        if not isinstance(self.world, FunctionClass):
            raise ValueError(
                "shifted prompts need a world of linear_functions, decision_trees or "
                f"relu_networks, not {self.world.kind}"
            )
        if self.by != 1 and self.shift not in (*SCALINGS, "noisy_labels"):
            raise BadKeyError("by", f"means nothing for the shift {self.shift}")
        if self.shift == "half_subspace" and self.world.d < 2:
            raise BadKeyError("shift", "half_subspace needs at least two dimensions")
        return self

    @property
    def _functions(self) -> FunctionClass:
        return cast(FunctionClass, self.world)

    @property
    def input_scale(self) -> float:
        return self.by if self.shift == "scaled_inputs" else 1.0

    @property
    def label_scale(self) -> float:
        """What labels are multiplied by. Noisy ones are shrunk back to their size in training."""
        if self.shift == "noisy_labels":
            trained = self._functions.label_variance + self._functions.sigma_y**2
            return (trained / (trained + self.by**2)) ** 0.5
        return self.by if self.shift == "scaled_function" else 1.0

    @property
    def label_variance(self) -> float:
        from_inputs = self.input_scale**self._functions.degree
        return self._functions.label_variance * (from_inputs * self.label_scale) ** 2

    def sample_functions(self, draws: Draws, count: int) -> Functions:
        """The first thing that `sample` draws, so a fresh copy of its stream gives them again."""
        functions = self._functions.sample_functions(draws, count, self._functions.d)
        return lambda x: self.label_scale * functions(x)

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        functions = self.sample_functions(draws, count)
        x = self._shift_inputs(draws, draws.normal(count, length, self._functions.d))
        clean, noise = functions(x), self._functions.sigma_y
        if self.shift == "noisy_labels":
            noise = self.label_scale * float(np.hypot(noise, self.by))
        return Sample(x, clean + noise * draws.normal(count, length) if noise else clean, clean)

    def _shift_inputs(self, draws: Draws, x: Floats) -> Floats:
        """Each prompt gets an orthant or a basis of its own, so error bars cover that choice."""
        count, _, d = x.shape
        if self.shift == "one_orthant":
            return np.abs(x) * np.sign(draws.normal(count, 1, d))
        if self.shift not in ("skewed_covariance", "half_subspace"):
            return self.input_scale * x
        ranks = np.arange(1, d + 1)
        variances = 1 / ranks**2 if self.shift == "skewed_covariance" else 1.0 * (ranks <= d // 2)
        basis = np.linalg.qr(draws.normal(count, d, d)).Q
        return (x * np.sqrt(d * variances / variances.sum())) @ basis.transpose(0, 2, 1)
