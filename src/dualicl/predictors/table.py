"""An outside model's predictions for the prompts that ``dualicl export`` wrote."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.blocks import Sequences
from dualicl.core.errors import JobError
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError
from dualicl.predictors.base import Predict, Predictor
from dualicl.usercode.files import AnyFile
from dualicl.usercode.prompt_names import prompt_names

if TYPE_CHECKING:
    from dualicl.readers.predictions import PredictionRows


@lru_cache(maxsize=2)
def _read(location: str, contents: str) -> "PredictionRows":
    from dualicl.readers.predictions import read_predictions

    return read_predictions(Path(location))


class Table(Predictor):
    kind: Literal["table"] = "table"
    path: AnyFile

    @model_validator(mode="after")
    def _check_readable(self, info: Any) -> Self:
        if info.context:
            if info.context.world.signature.label_classes:
                raise ValueError("a table holds real predictions, but the world has class labels")
            try:
                _read(self.path.location, self.path.contents)
            except ValueError as error:
                raise BadKeyError("path", str(error)) from None
        return self

    def build(self, setup: Setup) -> Predict:
        table = _read(self.path.location, self.path.contents)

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
                    yield PointPrediction(table.at(numbers, k))
                except ValueError as error:
                    raise JobError(str(error)) from None

        return predict
