"""The sizes that, with its weights, make a network. No torch, so the planner can read them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from dualicl.core.records import Signature

Style = Literal["fast", "fast_v1", "gpt2", "paper"]
OurBackbone = Literal["transformer", "delta_rule", "state_space", "lstm", "rnn", "linear_attention"]
Encoder = Literal["linear", "resnet"]
PositionCode = Literal["learned", "sinusoidal", "rotary", "none"]

#: A smaller network gains nothing from several cores, and is scored in seconds without a GPU.
LARGE_PARAMETERS = 1_000_000
#: Up to here, plain products are faster on a processor than torch's fused attention.
MOST_UNFUSED_TOKENS = 128
#: Square matrices in a layer, for the backbones that have neither blocks nor position codes.
_MATRICES = {"lstm": 8, "rnn": 2, "linear_attention": 4}
_TITLES = {"delta_rule": "delta rule", "state_space": "state space", "lstm": "LSTM", "rnn": "RNN"}
#: What the image encoder spends on each pixel, roughly.
RESNET_FLOPS, RESNET_ACTIVATIONS = 3300, 50


class Architecture(NamedTuple):
    style: Style
    #: For a user's whole network, these three are only a guess at its cost.
    layers: int
    width: int
    heads: int
    context: int  # examples per sequence
    signature: Signature
    backbone: OurBackbone | Literal["users_mixer", "users_network"] = "transformer"
    encoder: Encoder | None = None
    positions: PositionCode = "learned"
    #: Of a user's mixer or network.
    class_name: str = ""
    arguments: Mapping[str, Any] = MappingProxyType({})
    #: The Gaussians in the distribution of a real label; 0 if only its mean is predicted.
    components: int = 0

    @property
    def reads_text(self) -> bool:
        """Labels without inputs are running text, and `context` then counts tokens."""
        return self.signature.d == 0

    @property
    def input_size(self) -> int:
        """The numbers in an input, with classes written one-hot."""
        return self.signature.d * (self.signature.input_classes or 1)

    @property
    def label_size(self) -> int:
        return self.signature.label_classes or 1

    @property
    def output_size(self) -> int:
        return 3 * self.components or self.label_size

    @property
    def key_size(self) -> int:
        """Per head under `fast`: half of its width, or more if an example needs that."""
        per_head = self.width // self.heads
        return min(per_head, max(per_head // 2, self.input_size + 2))

    @property
    def has_blocks(self) -> bool:
        """Whether its layers are a mixer and an MLP each."""
        return self.backbone not in (*_MATRICES, "users_network")

    @property
    def is_gpt2(self) -> bool:
        """Whether it has GPT-2's blocks, and tokens in which x and y take turns."""
        return self.style in ("gpt2", "paper")

    @property
    def is_fast_network(self) -> bool:
        """On running text and with a recurrent backbone, `fast` has the network of `fast_v1`."""
        return self.style == "fast" and self.has_blocks and not self.reads_text

    @property
    def trains_unfused(self) -> bool:
        """Whether, on a processor, its training writes the attention scores out."""
        is_plain = self.backbone == "transformer" and self.positions != "rotary"
        return self.style == "gpt2" and is_plain and self.tokens <= MOST_UNFUSED_TOKENS

    @property
    def takes_any_length(self) -> bool:
        return self.positions != "learned" or self.backbone in _MATRICES

    @property
    def name(self) -> str:
        """For a legend."""
        if self.backbone == "linear_attention":
            return "one trained layer"
        if self.backbone == "users_network":
            return self.class_name
        mixer = self.class_name or _TITLES.get(self.backbone)
        if mixer:
            return f"{mixer}, {self.style} recipe"
        if self.style == "gpt2":
            return "GPT-2" if self.positions == "learned" else "GPT-2's blocks"
        return f"{self.style} recipe" + ("" if self.is_gpt2 else ", non-standard")

    @property
    def tokens(self) -> int:
        """Per sequence: GPT-2 has one for x and one for y, the fast recipes one per example."""
        in_turn = self.is_gpt2 and self.backbone != "linear_attention"
        return self.context * (2 if in_turn and not self.reads_text else 1)

    @property
    def pixels(self) -> int:
        """Per sequence, that pass through the image encoder."""
        return self.context * self.signature.d * (self.encoder == "resnet")

    @property
    def hidden_width(self) -> int:
        is_narrow = self.style == "gpt2" or self.is_fast_network
        return self.width * (4 if self.style == "paper" else 1 if is_narrow else 2)

    @property
    def block_parameters(self) -> int:
        """Roughly, the weights in all blocks' matrices, which dominate time and memory."""
        if self.backbone in _MATRICES:
            return self.layers * _MATRICES[self.backbone] * self.width**2
        mixer, mlp = (4, 2) if self.is_gpt2 else (2 if self.is_fast_network else 5, 3)
        mixer = mixer if self.backbone == "transformer" else 5
        return self.layers * self.width * (mixer * self.width + mlp * self.hidden_width)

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
    def scores_per_layer(self) -> int:
        """Per sequence, between pairs of tokens, unless fused attention spares writing them out."""
        written_out = self.is_fast_network or (self.has_blocks and self.backbone != "transformer")
        return self.heads * self.tokens**2 * written_out

    @property
    def activations_per_sequence(self) -> int:
        """Roughly how many numbers a backward pass keeps."""
        states = (12 if self.is_fast_network else 20) * self.tokens * self.width
        return self.layers * (states + 3 * self.scores_per_layer) + RESNET_ACTIVATIONS * self.pixels
