"""The base of prompt sources that are made from a world's own parts."""

from typing import Any

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.loader import load
from dualicl.core.records import Signature
from dualicl.prompts.base import PromptSource
from dualicl.worlds.base import AnyWorld


def world_of_class(wanted: type, names: str) -> BeforeValidator:
    """Narrows the field `world`; `names` are the kinds that pass."""

    def checked(given: object, info: Any) -> Any:
        world: Any = load("worlds", given, info.context)
        if not issubclass(type(world), wanted):
            raise ValueError(f"these prompts need a world of kind {names}, not {world.kind}")
        return world

    return BeforeValidator(checked)


class OfWorld(PromptSource):
    #: The world that the prompts are drawn from. By default, the experiment's.
    world: AnyWorld

    @classmethod
    def expand(cls, values: dict[str, Any], short: Any, context: Context | None) -> dict[str, Any]:
        own = {"world": context.world} if context else {}
        return super().expand(own | values, short, context)

    @property
    def signature(self) -> Signature:
        return self.world.signature
