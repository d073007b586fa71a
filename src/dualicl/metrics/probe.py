"""How well X'y and the least-squares weights can be read from each layer of a frozen network.

Probes learn from fresh prompts, and are scored on the first block of the experiment's own. An
error is divided by its target's mean square there, so always answering 0 scores 1.
"""

from itertools import product
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.core.records import Array, Floats
from dualicl.core.spec import BadKeyError, Count, Natural, NonEmpty, Positive
from dualicl.inference.shared.least_squares import least_squares_weights
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.metrics.shared.questioning import AnySource, with_source
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.trained import Trained

HEADS, TARGETS = ("linear", "mlp"), ("xy", "w")
_ORDERED = AfterValidator(lambda values: tuple(sorted(set(values))))


class Probe(Metric):
    """Gives ``probe_<xy or w>_<linear or mlp>_<layer>``."""

    kind: Literal["probe"] = "probe"
    needs = "a network that has those layers"
    reads_first_prompts = True
    #: Filled in by planning: the prompts, of which the probes get fresh ones.
    source: AnySource
    #: The layers to read; 0 is the embeddings. It applies to each network that has them all.
    layers: Annotated[tuple[Natural, ...], NonEmpty, _ORDERED]
    #: Each of these, which must be among the prompts' `k`, has probes of its own. By default, the
    #: last k.
    k: Annotated[tuple[Count, ...], NonEmpty, _ORDERED]
    #: The width of the `mlp` probe's hidden layer.
    hidden_units: Count = Field(512, le=4096)
    #: The probes' training steps.
    steps: Count = Field(2000, le=10**6)
    #: Fresh prompts in each step.
    batch_size: Count = Field(128, ge=2, le=4096)
    #: The probes' learning rate.
    lr: Positive = 0.01

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        return with_source("probe", {"k": context.prompts.k[-1:]} | values, context)

    @model_validator(mode="after")
    def _check_against_prompts(self) -> Self:
        self.source.signature.require_real(self.kind)
        if missing := set(self.k) - set(self.source.k):
            raise BadKeyError("k", f"{min(missing)} is not among prompts.k")
        return self

    def applies_to(self, predictor: Predictor) -> bool:
        shape: Any = getattr(predictor, "shape", None)  # a checkpoint's
        if isinstance(predictor, Trained):
            shape = predictor.architecture(self.source.signature)
        backbone = getattr(shape, "backbone", None)
        has_states = backbone not in (None, "linear_attention", "users_network")
        return has_states and shape.layers >= self.layers[-1]

    def names(self, world: Any) -> tuple[str, ...]:
        cases = product(HEADS, self.layers, TARGETS)
        return tuple(f"probe_{target}_{head}_{layer}" for head, layer, target in cases)

    def extra_prompts(self, source: Any) -> float:
        return self.steps * self.batch_size * sum(k + 1 for k in self.k) / (source.k[-1] + 1)

    def measure(self, scored: MetricInput) -> Samples:
        from dualicl.nn.probes import fit_probes

        prompts, k = cast(Sequences, scored.prompts), scored.k
        if prompts.first or k not in self.k:
            return
        network: Any = scored.predict

        def states(x: Floats, y: Floats) -> Array:
            # Some layouts have a token for the query's label, which a probe must not see.
            shown = np.pad(y[:, :k], ((0, 0), (0, 1)))
            return network.hidden_states(Sequences((k,), x[:, : k + 1], shown))[list(self.layers)]

        def batch(step: int) -> tuple[Array, Floats]:
            draws = Draws(scored.seed, Stream.EVALUATION, *b"probe", k, step)
            x, y, _ = self.source.sample(draws, self.batch_size, k + 1)
            return states(x, y), _targets(x[:, :k], y[:, :k])

        targets = _targets(prompts.x[:, :k], prompts.y[:, :k])
        sizes = (targets**2).sum(axis=-1).mean(axis=-1, keepdims=True)
        if not sizes.all():
            raise JobError(f"there is nothing to probe at k = {k}: X'y is 0 in every prompt")
        heads = [(), (self.hidden_units,)]
        read = fit_probes(batch, heads, self.steps, self.lr, scored.seed, network.device)
        parts = [slice(i, i + self.batch_size) for i in range(0, len(prompts.x), self.batch_size)]
        estimates = np.concatenate([read(states(prompts.x[p], prompts.y[p])) for p in parts], -2)
        errors = ((estimates - targets) ** 2).sum(axis=-1) / sizes
        yield from zip(self.names(None), errors.reshape(-1, len(prompts.x)), strict=True)


def _targets(x: Floats, y: Floats) -> Floats:
    return np.stack([np.einsum("pei,pe->pi", x, y), least_squares_weights(x, y)])
