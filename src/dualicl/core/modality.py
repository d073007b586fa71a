"""A world's examples are numbers or text, and each kind says which of the two it can serve."""

from typing import Any, ClassVar, Literal

from pydantic import model_validator

from dualicl.core.loader import kind_class, kinds
from dualicl.core.spec import Spec

ModalityName = Literal["numbers", "text"]


class OfModality(Spec):
    """The base of kinds that are used with a world, and are refused where they cannot serve it."""

    modalities: ClassVar[tuple[ModalityName, ...]] = ("numbers",)

    # This runs before `expand`, which may therefore rely on it.
    @model_validator(mode="before")
    @classmethod
    def _check_modality(cls, given: Any, info: Any) -> Any:
        world = info.context and info.context.world
        if not world or world.modality in cls.modalities:
            return given
        _, family, kind = cls.__module__.split(".")
        cause = (
            f"{kind} needs a world of {cls.modalities[0]}, and {world.kind} has {world.modality}"
        )
        fitting = [k for k in kinds(family) if world.modality in kind_class(family, k).modalities]
        if fitting:
            noun = "kinds" if len(fitting) > 1 else "kind"
            cause += f", which takes the {noun} {', '.join(fitting)}"
        raise ValueError(cause)
