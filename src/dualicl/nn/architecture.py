"""The sizes that, with its weights, make a network. No torch, so the planner can read them."""

from typing import Literal, NamedTuple

from dualicl.core.records import Signature

Style = Literal["fast", "paper"]
Mixer = Literal["transformer", "lstm", "rnn", "linear_attention"]
Encoder = Literal["linear", "resnet"]

#: A smaller network gains nothing from several cores, and is scored in seconds without a GPU.
LARGE_PARAMETERS = 1_000_000
#: Square matrices in a layer that has no MLP.
_MATRICES = {"lstm": 8, "rnn": 2, "linear_attention": 4}
#: What the image encoder spends on each pixel, roughly.
RESNET_FLOPS, RESNET_ACTIVATIONS = 3300, 50


class Architecture(NamedTuple):
    style: Style
    layers: int
    width: int
    heads: int
    context: int  # examples per sequence
    signature: Signature
    backbone: Mixer = "transformer"
    encoder: Encoder | None = None
    positions: Literal["learned", "sinusoidal"] = "learned"

    @property
    def reads_text(self) -> bool:
        """Labels without inputs are running text, and `context` then counts tokens."""
        return self.signature.d == 0

    @property
    def name(self) -> str:
        """For a legend."""
        if self.backbone == "linear_attention":
            return "one trained layer"
        recipe = f"{self.style} recipe"
        return recipe if self.backbone == "transformer" else f"{self.backbone.upper()}, {recipe}"

    @property
    def tokens(self) -> int:
        """Per sequence: GPT-2 has one for x and one for y, `fast` one per example."""
        in_turn = self.style == "paper" and self.backbone != "linear_attention"
        return self.context * (2 if in_turn and not self.reads_text else 1)

    @property
    def pixels(self) -> int:
        """Per sequence, that pass through the image encoder."""
        return self.context * self.signature.d * (self.encoder == "resnet")

    @property
    def hidden_width(self) -> int:
        return self.width * (4 if self.style == "paper" else 2)

    @property
    def block_parameters(self) -> int:
        """The weights in all blocks' matrices, which dominate time and memory."""
        if self.backbone != "transformer":
            return self.layers * _MATRICES[self.backbone] * self.width**2
        attention, mlp = (4, 2) if self.style == "paper" else (5, 3)
        return self.layers * self.width * (attention * self.width + mlp * self.hidden_width)

    @property
    def is_large(self) -> bool:
        return self.block_parameters >= LARGE_PARAMETERS

    @property
    def flops_per_sequence(self) -> int:
        """Of one forward pass."""
        attending = (
            4 * self.layers * self.width * self.tokens * (self.backbone not in ("lstm", "rnn"))
        )
        return self.tokens * (2 * self.block_parameters + attending) + RESNET_FLOPS * self.pixels

    @property
    def activations_per_sequence(self) -> int:
        """Roughly how many numbers a backward pass keeps."""
        return 20 * self.layers * self.tokens * self.width + RESNET_ACTIVATIONS * self.pixels
