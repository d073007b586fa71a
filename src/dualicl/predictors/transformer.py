"""A causal transformer, or another `backbone`, pretrained on fresh samples from the world."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dualicl.core.records import Signature
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Natural, NonEmpty, Spec, Unkeyed, parse_integer
from dualicl.predictors.base import Predict, Predictor
from dualicl.predictors.shared.network import overflow
from dualicl.training.recipe import Recipe, Training

MAX_SEEDS = 100


def _counted(given: object) -> object:
    """``seeds: 3`` means the seeds 0, 1 and 2."""
    return given if isinstance(given, list | tuple) else range(min(parse_integer(given), 1000))


Seeds = Annotated[
    tuple[Natural, ...],
    Field(max_length=MAX_SEEDS),
    NonEmpty,
    BeforeValidator(_counted),
    AfterValidator(lambda seeds: tuple(sorted(set(seeds)))),
]


class Transformer(Predictor, Recipe):
    kind: Literal["transformer"] = "transformer"
    # Each seed and each set of snapshots is a job of its own, so adding one reruns no other.
    seeds: Annotated[Seeds, Unkeyed] = (0,)
    snapshots: Annotated[Literal["none", "epochs", "all"], Unkeyed] = "none"
    #: Filled in by planning: the kind of world, which decides whose posterior can teach.
    _world_kind: str = ""

    @model_validator(mode="after")
    def _check_against_experiment(self, info: Any) -> Self:
        if info.context is None:
            return self
        world = info.context.world
        self._world_kind = world.kind
        if cause := overflow(self.architecture(world.signature), info.context.prompts):
            raise BadKeyError("context", f"{cause}; lower k or raise context")
        if self.target != "noisy" and world.signature.label_classes:
            raise BadKeyError("target", "a world with class labels trains on noisy ones only")
        if self.target == "posterior" and not world.has_posterior:
            raise BadKeyError("target", f"no posterior is known for a {world.kind} world")
        if self.curriculum and self.curriculum.dimensions:
            if not world.has_live_dimensions:
                raise BadKeyError(
                    "curriculum.dimensions", f"a {world.kind} world cannot switch dimensions off"
                )
            self.curriculum.dimensions.check("curriculum.dimensions", self.steps, world.signature.d)
        if self.backbone == "linear_attention":
            self._check_linear_attention(world.signature)
        if self.encoder:
            self._check_encoder(world.signature)
        return self

    def _check_encoder(self, signature: Signature) -> None:
        if signature.input_classes or not signature.label_classes:
            raise BadKeyError("encoder", f"needs real inputs and class labels, not {signature}")
        if self.recipe != "paper":
            raise BadKeyError("encoder", "needs recipe: paper, where x and y are separate tokens")
        if self.encoder == "resnet" and math.isqrt(signature.d) ** 2 != signature.d:
            raise BadKeyError("encoder", f"{signature.d} numbers are no square image")

    def _check_linear_attention(self, signature: Signature) -> None:
        if signature.input_classes or signature.label_classes:
            raise BadKeyError("backbone", "linear_attention needs real inputs and labels")
        fixed = {"recipe": "paper", "layers": 1, "heads": 1, "width": signature.d + 1}
        for key, value in fixed.items():
            if getattr(self, key) != value:
                raise BadKeyError(key, f"is always {value} for linear_attention; leave it out")
        if self.optimizer == "muon":
            raise BadKeyError("optimizer", "linear_attention has no blocks for muon; use adam")

    @property
    def note(self) -> str:
        target = "" if self.target == "noisy" else f", {self.target} targets"
        muon = ", Muon" * (self.recipe == "paper" and self.optimizer == "muon")
        return self.architecture(Signature(1)).name + muon + target

    def trainings(self) -> dict[int, Spec]:
        teacher = f"dualicl.inference.{self._world_kind}" if self.target == "posterior" else None
        values = {name: getattr(self, name) for name in Recipe.model_fields}
        return dict.fromkeys(self.seeds, Training(**values, teacher=teacher))

    def snapshot_steps(self) -> tuple[int, ...]:
        return {"none": (), "epochs": self.epoch_steps(), "all": self.saved_steps()}[self.snapshots]

    def build(self, setup: Setup) -> Predict:
        from dualicl.nn.predicting import NetworkPredictor

        if setup.weights is None:
            raise ValueError("a transformer has to be trained first: run it in a study")
        return NetworkPredictor(setup.weights, self.device or setup.device, setup.batch_size)
