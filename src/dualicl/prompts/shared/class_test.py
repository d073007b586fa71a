"""What Chan et al.'s two tests share: a world of classes, and one length."""

from typing import Annotated

from pydantic import AfterValidator

from dualicl.prompts.base import BLOCK_PROMPTS, BLOCK_VALUES, Form, Ks, OfWorld, world_of_class
from dualicl.worlds.shared.classes import ClassWorld


def _single(ks: tuple[int, ...]) -> tuple[int, ...]:
    if len(ks) > 1:
        raise ValueError("the whole prompt is built for its last query: give one value")
    return ks


class ClassTest(OfWorld):
    #: The `gaussian_classes` or `omniglot` world of the prompts. By default, the experiment's.
    world: Annotated[ClassWorld, world_of_class(ClassWorld, "gaussian_classes or omniglot")]
    #: The number of examples: a single value, and for `in_context` an even one from 2 up.
    k: Annotated[Ks, AfterValidator(_single)] = (8,)

    def _block_starts(self, form: Form) -> range:
        # No d × d matrix is ever formed here, but each answer has an entry for every label.
        values = self.values_per_prompt(form) + self.world.label_count
        return range(0, self.count, max(1, min(BLOCK_PROMPTS, BLOCK_VALUES // values)))
