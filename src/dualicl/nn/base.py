"""All that training and evaluation know about a network."""

from collections.abc import Callable

from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.heads import ClassHead, Head, MeanHead

Positions = slice | list[int]
EVERY_K = slice(None)


class Network(nn.Module):
    #: The size of the labels, by which the gradients of a loss are made independent of its units.
    label_scale: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.head: Head = ClassHead() if shape.signature.label_classes else MeanHead()

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        """The head's outputs at `ks`. Those at k may use ``x[:, :k + 1]`` and ``y[:, :k]``."""
        raise NotImplementedError

    def calibrate(self, draw: Callable[[], tuple[Tensor, ...]]) -> None:
        """Before training, it may `draw` inputs and labels to take their units from."""

    def hidden_layers(self) -> nn.Sequential:
        """Each maps token states to token states. Probes read them."""
        raise NotImplementedError

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that an optimiser such as Muon may treat as matrices."""
        return [weights for weights in self.hidden_layers().parameters() if weights.ndim == 2]
