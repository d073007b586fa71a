"""A user's whole ``torch.nn.Module``, pretrained on fresh samples from the world."""

from typing import Any, Literal

from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.spec import BadKeyError
from dualicl.predictors.shared.trained import Trained
from dualicl.usercode.code import AnyCode
from dualicl.worlds.base import World

#: The keys that shape our own networks.
OUR_SIZES = ("layers", "width", "heads", "backbone", "encoder")


class Network(Trained):
    """The file is read while planning but run only by its jobs, so it may import what it likes."""

    kind: Literal["network"] = "network"
    #: Your class. It is built as ``Net(d=..., **arguments)``, and has ``forward(x, y)``.
    module: AnyCode
    #: `none` says that the module takes sequences longer than its `context`, so k may pass it.
    positions: Literal["learned", "none"] = "learned"
    layers: SkipJsonSchema[int]
    width: SkipJsonSchema[int]
    heads: SkipJsonSchema[int]

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if "module" not in values and not values.get("init"):
            raise BadKeyError("module", "missing; write it as file.py:Class, such as net.py:Net")
        for key in OUR_SIZES if context else ():
            if key in values:
                raise BadKeyError(key, "is a key of transformer; yours go under 'arguments'")
        return super().expand(values, short, context)

    def check_examples(self, world: World) -> None:
        if signature := self.module.signature:
            try:
                signature.bind(d=world.signature.d, **self.arguments)
            except TypeError as error:
                call = ", ".join(f"{name}=..." for name in ("d", *self.arguments))
                raise BadKeyError("module", f"cannot call {self.module}({call}): {error}") from None
        if world.has_delimiters:
            raise BadKeyError(
                "module",
                f"needs inputs and labels, but the world has {world.signature}; "
                "use kind: transformer with your layer as its backbone",
            )

    @property
    def remedy_for_overflow(self) -> str:
        return "lower k or raise context, or set positions: none if the module takes any length"
