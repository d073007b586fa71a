"""An outside model's predictions for the prompts that ``dualicl export`` wrote."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.errors import JobError
from dualicl.core.gaussian_mixture import Components, GaussianMixture
from dualicl.core.prediction import Categorical, Distribution, PointPrediction, Prediction
from dualicl.core.records import Floats
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError
from dualicl.predictors.base import Predict, Predictor
from dualicl.usercode.files import AnyFile
from dualicl.usercode.prompt_names import prompt_names

if TYPE_CHECKING:
    from dualicl.readers.predictions import PredictionRows


@lru_cache(maxsize=2)
def _read(location: str, contents: str, columns: tuple[str, ...]) -> "PredictionRows":
    from dualicl.readers.predictions import read_predictions

    return read_predictions(Path(location), columns)


class Table(Predictor):
    kind: Literal["table"] = "table"
    #: A Parquet or delimited text file with the columns ``prompt``, ``k`` and ``prediction``; for
    #: classes, ``probability_0``, ``probability_1``, … replace the last.
    path: AnyFile
    #: With `distribution`, a real label is Gaussian, and the table has a column ``variance`` too.
    head: Literal["mean", "distribution"] = "mean"
    #: The world's, filled in by planning.
    classes: SkipJsonSchema[int | None] = None

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        return values | {"classes": context.world.signature.label_classes} if context else values

    @model_validator(mode="after")
    def _check_readable(self, info: Any) -> Self:
        if info.context:
            try:
                _read(self.path.location, self.path.contents, self.columns)
            except ValueError as error:
                raise BadKeyError("path", str(error)) from None
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        if self.classes:
            return tuple(f"probability{label}" for label in range(self.classes))
        return ("prediction", "variance") if self.head == "distribution" else ("prediction",)

    def offers(self, interface: type) -> bool:
        return interface is Distribution and len(self.columns) > 1

    @property
    def wants_likelihood_scores(self) -> bool:
        return self.head == "distribution"

    def _prediction(self, values: Floats) -> Prediction:
        if self.classes:
            with np.errstate(divide="ignore"):
                return Categorical(np.log(values / values.sum(axis=0)))
        if self.head == "mean":
            return PointPrediction(values[0])
        return GaussianMixture.of(Components(np.zeros_like(values[:1]), values[:1], values[1:]))

    def build(self, setup: Setup) -> Predict:
        table = _read(self.path.location, self.path.contents, self.columns)

        def predict(prompts: Sequences) -> Iterator[Prediction]:
            names = prompt_names(prompts)
            numbers = np.array([table.numbers.get(name, -1) for name in names])
            if (numbers < 0).any():
                raise JobError(
                    f"{self.path.location} does not fit this experiment's prompts: it has no "
                    f"prompt '{names[numbers.argmin()]}'. Run `dualicl export` again if the world, "
                    "the prompts, the metrics, the seed or the scale changed, and keep its "
                    "prompt column as it is"
                )
            for k in prompts.ks:
                try:
                    yield self._prediction(table.at(numbers, k))
                except ValueError as error:
                    raise JobError(str(error)) from None

        return predict
