"""Chan et al.'s test of in-weights learning: trained classes and labels, no class twice."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Sample
from dualicl.core.spec import BadKeyError, Count
from dualicl.prompts.shared.class_test import ClassTest

COMMON_CLASSES = 10


class InWeights(ClassTest):
    kind: Literal["in_weights"] = "in_weights"
    #: Use only so many of the most frequent classes, equally often. By default, all of them, or 10
    #: if the world's `zipf` is above 0.
    commonest: Count | None = None

    @model_validator(mode="after")
    def _check_enough_classes(self) -> Self:
        if self.pool > self.world.classes:
            raise BadKeyError("commonest", f"the world has only {self.world.classes} classes")
        if self.pool <= self.k[0]:
            raise BadKeyError(
                "commonest" if self.commonest else "k",
                f"k = {self.k[0]} needs {self.k[0] + 1} different classes, not {self.pool}",
            )
        return self

    @property
    def pool(self) -> int:
        usual = min(COMMON_CLASSES, self.world.classes) if self.world.zipf else self.world.classes
        return self.commonest or usual

    @property
    def synonyms(self) -> int:
        """For the metric `accuracy`: with no example to go by, any of a class's labels is right."""
        return self.world.labels_per_class

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        rng = draws.generator
        classes = np.array([rng.choice(self.pool, length, replace=False) for _ in range(count)])
        labels = self.world.labels_of(draws, classes)
        return Sample(self.world.items(draws, classes), labels, labels)
