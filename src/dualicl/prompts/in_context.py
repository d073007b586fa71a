"""Chan et al.'s test of in-context learning: two classes never trained on, labelled 0 and 1."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Sample
from dualicl.core.spec import BadKeyError
from dualicl.prompts.shared.class_test import ClassTest

#: The keys of a world that leave its trained classes as they are.
_SAME_CLASSES = {"burstiness", "zipf", "variation", "noise", "drawings", "held_out"}


class InContext(ClassTest):
    kind: Literal["in_context"] = "in_context"
    #: The metric `accuracy` picks among the first so many labels.
    choices: ClassVar[int] = 2

    @model_validator(mode="after")
    def _check_balance(self) -> Self:
        if self.k[0] == 0 or self.k[0] % 2:
            raise BadKeyError("k", "the two classes appear equally often: give 2, 4, 6, ...")
        return self

    @model_validator(mode="after")
    def _check_unseen(self, info: Any) -> Self:
        trained = info.context and info.context.world
        if trained and trained.kind == self.world.kind:
            for key in sorted(type(trained).model_fields.keys() - _SAME_CLASSES):
                if getattr(trained, key) != getattr(self.world, key):
                    raise BadKeyError(
                        f"world.{key}",
                        "must be as in training, or a new class may be a trained one",
                    )
        return self

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        rng, world = draws.generator, self.world
        first = rng.integers(world.held_out, size=count)
        second = (first + rng.integers(1, world.held_out, size=count)) % world.held_out
        shown = rng.permuted(np.tile([0, 1], (count, length // 2)), axis=1)
        labels = np.column_stack([shown, rng.integers(2, size=count)])
        classes = world.classes + np.where(labels, second[:, None], first[:, None])
        return Sample(world.items(draws, classes), labels, labels)
