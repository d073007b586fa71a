"""What takes attention's place in each block: a layer of ours or a user's, built alike."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.mixers.delta_rule import DeltaRule
from dualicl.nn.mixers.state_space import StateSpace
from dualicl.nn.users_module import check_output, instantiate
from dualicl.usercode.code import UserCode

MakeMixer = Callable[[], nn.Module]
OUR_MIXERS = {"delta_rule": DeltaRule, "state_space": StateSpace}


class _UsersMixer(nn.Module):
    def __init__(self, name: str, make: MakeMixer) -> None:
        super().__init__()
        self.name, self.module = name, make()

    def forward(self, states: Tensor) -> Tensor:
        # Without this, a wrong shape could broadcast into the residual stream unnoticed.
        axes = "(sequences, tokens, width)"
        return check_output(self.name, self.module(states), states.shape, axes).to(states.dtype)


def mixer_maker(shape: Architecture, code: UserCode | None) -> MakeMixer | None:
    """None stands for the recipe's own attention."""
    if code:
        make = partial(instantiate, code, code.load(), width=shape.width, **shape.arguments)
        return partial(_UsersMixer, str(code), make)
    kind = OUR_MIXERS.get(shape.backbone)
    return partial(kind, width=shape.width, heads=shape.heads) if kind else None
