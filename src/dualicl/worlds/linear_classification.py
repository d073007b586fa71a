"""Wei et al.'s linear task, as text: on which side of a random plane is a point of integers?"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from dualicl.core.episodes import Item, Layout
from dualicl.core.spec import Count
from dualicl.worlds.shared.text import LAYOUTS, Template, TextWorld, Turn

LABELS = ("Foo", "Bar")
LARGEST = 1000
#: A plane with less than this share of the points on one side is drawn again.
THINNEST_SIDE = 0.01
TRIAL_POINTS = 2000


class LinearClassification(TextWorld):
    """A point x is Bar if a·x > a·p, and else Foo. Each seed draws a Gaussian a and a point p,
    again if under 1% of the points lie on one side.
    """

    kind: Literal["linear_classification"] = "linear_classification"
    #: A point's number of coordinates, each an integer from 1 to 1,000.
    d: Count = Field(2, le=256)

    def tokens_per_example(self, task: str) -> float:
        return 5 * self.d + 7

    def classes(self, task: str, template: Template) -> tuple[str, ...]:
        return LABELS

    def layout(self, task: str, template: Template) -> Layout:
        return LAYOUTS["input_output"]

    def _points(self, generator: np.random.Generator, count: int) -> np.ndarray:
        return generator.integers(1, LARGEST + 1, (count, self.d))

    def plane(self, turn: Turn) -> tuple[np.ndarray, float]:
        """a and a·p."""
        generator = turn.generator("plane")
        while True:
            normal = generator.standard_normal(self.d)
            level = float(self._points(generator, 1)[0] @ normal)
            above = np.mean(self._points(generator, TRIAL_POINTS) @ normal > level)
            if THINNEST_SIDE <= above <= 1 - THINNEST_SIDE:
                return normal, level

    def draw(
        self, turn: Turn, template: Template, classes: Sequence[int | None], asked: int
    ) -> tuple[list[Item], list[Item]]:
        normal, level = self.plane(turn)

        def item(generator: np.random.Generator, wanted: int | None) -> Item:
            while True:
                point = self._points(generator, 1)[0]
                side = int(point @ normal > level)
                if wanted in (None, side):
                    return Item(", ".join(map(str, point)), LABELS[side], LABELS)

        showing, asking = turn.generator("shown"), turn.generator("asked")
        return [item(showing, c) for c in classes], [item(asking, None) for _ in range(asked)]
