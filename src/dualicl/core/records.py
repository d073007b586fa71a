"""The arrays that pass between worlds, prompt sources, predictors and metrics."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
#: A NumPy array or, while training, a torch tensor.
Array = Any
#: Of a result table.
Row = dict[str, Any]


class Signature(NamedTuple):
    """What a world's examples look like. Without `classes`, values are real numbers."""

    d: int
    input_classes: int | None = None
    label_classes: int | None = None

    @property
    def has_real_labels(self) -> bool:
        return bool(self.d) and not self.label_classes

    def require_real(self, user: str) -> None:
        if self.input_classes or self.label_classes or not self.d:
            raise ValueError(f"{user} needs real numbers, but the world has {self}")

    def __str__(self) -> str:
        if self.d == 0:
            return (
                f"running text over {self.label_classes} tokens" if self.label_classes else "text"
            )
        inputs = f"tokens of {self.input_classes} classes" if self.input_classes else "inputs"
        labels = f"{self.label_classes} label classes" if self.label_classes else "real labels"
        return f"{inputs} of dimension {self.d} with {labels}"


class Sample(NamedTuple):
    """Sequences of examples. `clean` goes to scoring and never to a predictor."""

    x: Array  # (prompts, n, d)
    y: Array  # (prompts, n), as shown in the prompt
    clean: Array  # (prompts, n), without label noise
