"""The sizes that, with its weights, make a network. No torch, so the planner can read them."""

from typing import Literal, NamedTuple

from dualicl.records import Signature

Style = Literal["fast", "paper"]


class Architecture(NamedTuple):
    style: Style
    layers: int
    width: int
    heads: int
    context: int  # examples per sequence
    signature: Signature

    @property
    def tokens(self) -> int:
        """Per sequence: GPT-2 has one for x and one for y, `fast` one per example."""
        return self.context * (2 if self.style == "paper" else 1)

    @property
    def hidden_width(self) -> int:
        return self.width * (4 if self.style == "paper" else 2)

    @property
    def block_parameters(self) -> int:
        """The weights in all blocks' matrices, which dominate time and memory."""
        attention, mlp = (4, 2) if self.style == "paper" else (5, 3)
        return self.layers * self.width * (attention * self.width + mlp * self.hidden_width)

    @property
    def flops_per_sequence(self) -> int:
        """Of one forward pass."""
        attending = 4 * self.layers * self.width * self.tokens
        return self.tokens * (2 * self.block_parameters + attending)

    @property
    def activations_per_sequence(self) -> int:
        """Roughly how many numbers a backward pass keeps."""
        return 20 * self.layers * self.tokens * self.width
