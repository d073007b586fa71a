"""The network of the `fast` recipe: every block predicts, and the next one sees its errors.

The residual stream holds the query and nothing else. Keys and values are read from the examples
themselves, so no width goes into carrying them.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.backbone import Mlp, linear
from dualicl.nn.base import EVERY_K, Positions
from dualicl.nn.built_in import BuiltIn
from dualicl.nn.mixers.choice import MakeMixer
from dualicl.nn.positions import Positioned, rotated
from dualicl.nn.precision import in_float32

#: However many numbers an input has, a label starts with weights of this size.
LABEL_SD = 0.5
#: The logit of the empty slot at first: it weighs as much as seven examples.
EMPTY_LOGIT = 2.0
#: At a slope of 1, the logit of an example falls by this much over the whole context.
SLOPE_UNIT = 3.0


def _norm(states: Tensor) -> Tensor:
    return F.layer_norm(states, states.shape[-1:])


def _example_reader(shape: Architecture, outputs: int) -> nn.Linear:
    """A linear map of an example: (input, label, error, 1)."""
    layer = linear(shape, shape.input_size + 2 * shape.label_size + 1, outputs)
    nn.init.normal_(layer.weight[:, shape.input_size :], std=LABEL_SD)
    return layer


class ExampleAttention(nn.Module):
    """Attends to the earlier examples, and to an empty slot whose weight tells how few they are."""

    def __init__(self, shape: Architecture, softmax: bool) -> None:
        super().__init__()
        self.shape, self.softmax = shape, softmax
        keys = shape.heads * shape.key_size
        self.query, self.key = linear(shape, shape.width, keys), _example_reader(shape, keys)
        self.value = _example_reader(shape, shape.width)
        self.gate = _example_reader(shape, shape.width) if softmax else None
        self.output = linear(shape, shape.width, shape.width, residual=True)
        self.empty_logit = nn.Parameter(torch.full((shape.heads, 1, 1), EMPTY_LOGIT))
        ordered = shape.positions != "none"
        self.slope = nn.Parameter(torch.zeros(shape.heads, 1, 1)) if ordered else None

    def forward(self, states: Tensor, examples: Tensor) -> Tensor:
        values = self.value(examples)
        if self.gate is not None:
            values = values * self.gate(examples)
        # Scaling the small matrix is cheaper than scaling what it gives.
        queries = F.linear(states, self.query.weight * self.shape.key_size**-0.5)
        query, key, value = (
            part.unflatten(-1, (self.shape.heads, -1)).transpose(1, 2)
            for part in (queries, self.key(examples), values)
        )
        if self.shape.positions == "rotary":
            query, key = rotated(query), rotated(key)
        scores, logits = query @ key.mT, self._slot_logits(states.shape[1])
        weights = (scores + logits).softmax(-1) if self.softmax else scores * logits.softmax(-1)
        return self.output((weights @ value).transpose(1, 2).flatten(2))

    def _slot_logits(self, tokens: int) -> Tensor:
        """(heads, queries, slots): what a slot counts for, whatever it holds."""
        index = torch.arange(tokens, device=self.empty_logit.device)
        lags = index[:, None] - index
        fading = 0.0 if self.slope is None else -SLOPE_UNIT / self.shape.context * self.slope * lags
        return torch.where(index == 0, self.empty_logit, fading).masked_fill(lags < 0, -torch.inf)


class ExampleMixer(nn.Module):
    """Any other mixer in attention's place. Its tokens are the state plus the previous example."""

    def __init__(self, shape: Architecture, mixer: MakeMixer) -> None:
        super().__init__()
        self.read, self.mixer = _example_reader(shape, shape.width), mixer()

    def forward(self, states: Tensor, examples: Tensor) -> Tensor:
        return self.mixer(states + self.read(examples))


class FastBlock(nn.Module):
    def __init__(self, shape: Architecture, mixer: MakeMixer | None, first: bool) -> None:
        super().__init__()
        # Softmax picks examples out; without it, later blocks can sum their errors exactly.
        self.attention = ExampleMixer(shape, mixer) if mixer else ExampleAttention(shape, first)
        self.mlp = Mlp(shape)

    def forward(self, states: Tensor, normed: Tensor, examples: Tensor) -> Tensor:
        states = states + self.attention(normed, examples)
        return states + self.mlp(_norm(states))


class FastBackbone(Positioned):
    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape, initial_sd=0.1)
        self.blocks = nn.Sequential(*(FastBlock(shape, mixer, i == 0) for i in range(shape.layers)))


class FastNetwork(BuiltIn):
    rescales = True

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape)
        self.backbone = FastBackbone(shape, mixer)
        size = shape.input_size + 1
        self.read_in, self.head_gate = (linear(shape, size, shape.width) for _ in range(2))
        self.read_out = linear(shape, shape.width, shape.output_size, residual=True)
        # A large offset keeps the first normalisation close to linear in the inputs.
        nn.init.normal_(self.read_in.weight[:, :-1], std=0.5 * size**-0.5)
        nn.init.normal_(self.read_in.weight[:, -1], std=0.8)

    def hidden_matrices(self) -> list[Tensor]:
        return [*super().hidden_matrices(), self.read_in.weight, self.head_gate.weight]

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        return self.drafts(x, y, ks)[-1]

    def drafts(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> list[Tensor]:
        x, y = self.features(x, y)
        ones = torch.ones_like(y[..., :1])
        queries = torch.cat([x, ones], dim=-1)
        with in_float32(queries):
            gate = self.head_gate(queries)
        states = self.backbone.positioned(self.read_in(queries))
        normed, errors, drafts = _norm(states), y, []
        for block in self.backbone.blocks:
            # Slot 0 is empty, and slot k holds example k - 1.
            examples = F.pad(torch.cat([x, y, errors, ones], dim=-1), (0, 0, 1, -1))
            states = block(states, normed, examples)
            normed = _norm(states)
            with in_float32(states):
                outputs = self.read_out(normed * gate)
            errors = y - self.head.mean(self.head.outputs(outputs, ones[0, 0, 0]))
            drafts.append(self.answers(outputs[:, ks]))
        return drafts
