"""What a network's outputs mean: their layout, their mean, and the loss that trains them."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from dualicl.nn.architecture import Architecture

#: In the labels' units. Components that began alike would get the same gradients for ever.
INITIAL_SPACING = 0.2


class Head:
    def outputs(self, read_out: Tensor, label_scale: Tensor) -> Tensor:
        """From the (prompts, ks, size) values of a last layer that works in the labels' units."""
        return read_out

    def mean(self, outputs: Tensor) -> Tensor:
        """(prompts, ks, label size): of the label, or of its one-hot code."""
        raise NotImplementedError

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        """The mean over a (prompts, ks) target."""
        raise NotImplementedError

    def loss_unit(self, label_scale: Tensor) -> Tensor | float:
        return 1.0


class MeanHead(Head):
    """Outputs are (prompts, ks) real labels."""

    def outputs(self, read_out: Tensor, label_scale: Tensor) -> Tensor:
        return read_out[..., 0] * label_scale

    def mean(self, outputs: Tensor) -> Tensor:
        return outputs[..., None]

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(outputs, target)

    def loss_unit(self, label_scale: Tensor) -> Tensor:
        return label_scale.square()


class ClassHead(Head):
    """Outputs are (prompts, ks, classes) logits."""

    def mean(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(-1)

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(outputs.flatten(0, 1), target.flatten())


class MixtureHead(Head):
    """Outputs are (prompts, ks, 3, components): Gaussians' logits, means and log-variances."""

    def outputs(self, read_out: Tensor, label_scale: Tensor) -> Tensor:
        logits, means, log_variances = read_out.unflatten(-1, (3, -1)).unbind(-2)
        places = torch.arange(means.shape[-1], device=means.device) - (means.shape[-1] - 1) / 2
        means = (means + INITIAL_SPACING * places) * label_scale
        return torch.stack([logits, means, log_variances + 2 * label_scale.log()], dim=-2)

    def mean(self, outputs: Tensor) -> Tensor:
        logits, means, _ = outputs.unbind(-2)
        return (logits.softmax(-1) * means).sum(-1, keepdim=True)

    def loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        # With the components first, their sums run over long rows.
        logits, means, log_variances = outputs.permute(2, 3, 0, 1).contiguous()
        misfit = (target - means).square() * (-log_variances).exp() + log_variances
        log_density = (logits.log_softmax(0) - misfit / 2).logsumexp(0)
        return math.log(2 * math.pi) / 2 - log_density.mean()


def head_of(shape: Architecture) -> Head:
    if shape.signature.label_classes:
        return ClassHead()
    return MixtureHead() if shape.components else MeanHead()
