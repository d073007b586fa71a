"""What a network's outputs mean: the loss that trains them, and the prediction that they are."""

from typing import Protocol

import torch.nn.functional as F
from torch import Tensor

from dualicl.core.prediction import Categorical, PointPrediction, Prediction


class Head(Protocol):
    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """The mean over a (prompts, ks) target."""

    def predictions(self, outputs: Tensor) -> list[Prediction]:
        """One for each k, from outputs on the CPU."""


class MeanHead:
    """Outputs are (prompts, ks) real labels."""

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(outputs, target)

    def predictions(self, outputs: Tensor) -> list[Prediction]:
        return [PointPrediction(at_k.numpy()) for at_k in outputs.unbind(dim=1)]


class ClassHead:
    """Outputs are (prompts, ks, classes) logits."""

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(outputs.flatten(0, 1), target.flatten())

    def predictions(self, outputs: Tensor) -> list[Prediction]:
        return [Categorical(at_k.numpy().T) for at_k in outputs.log_softmax(dim=-1).unbind(dim=1)]
