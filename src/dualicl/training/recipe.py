"""How to pretrain one transformer, with each recipe's defaults at each scale."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from dualicl.core.context import Context
from dualicl.core.records import Signature
from dualicl.core.spec import BadKeyError, Count, NonNegative, Positive, SourceText, Spec, Unkeyed
from dualicl.nn.architecture import Architecture, Encoder, Mixer, Style
from dualicl.training.curriculum import Curriculum
from dualicl.training.schedules import Schedule, rate

MAX_PARAMETERS = 2 * 10**9
EPOCHS = 3

_FAST = {"layers": 2, "width": 32, "heads": 1, "batch_size": 128, "lr": 0.02, "weight_decay": 0}
_PAPER = {"layers": 10, "width": 1024, "heads": 8, "batch_size": 256, "lr": 1e-5}
_PAPER |= {"weight_decay": 1e-5, "steps": 30_000}
DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "fast": {
        "smoke": _FAST | {"steps": 30, "batch_size": 32},
        "laptop": _FAST | {"steps": 2500},
        "paper": _FAST | {"steps": 30_000, "width": 64, "batch_size": 256, "lr": 0.01},
    },
    "paper": {
        "smoke": _PAPER | {"steps": 30, "layers": 2, "width": 32, "batch_size": 16},
        "laptop": _PAPER,
        "paper": _PAPER,
    },
}
_LINEAR = {"layers": 1, "heads": 1, "lr": 1e-3, "weight_decay": 0, "optimizer": "adam"}
LINEAR_ATTENTION_DEFAULTS: dict[str, dict[str, Any]] = {
    "smoke": _LINEAR | {"steps": 30, "batch_size": 32},
    "laptop": _LINEAR | {"steps": 5000, "batch_size": 256},
    "paper": _LINEAR | {"steps": 5000, "batch_size": 2048},
}


class StepPlan(NamedTuple):
    """All that changes from one step to the next."""

    rate: float
    sequences: int
    points: int
    dimensions: int
    #: Picks the step's random numbers.
    stream: int


class Recipe(Spec):
    recipe: Style
    steps: Count = Field(le=10**7)
    #: Sequences per step. `fast` starts at a quarter of it and grows.
    batch_size: Count = Field(le=65_536)
    lr: Positive
    weight_decay: NonNegative
    layers: Count = Field(le=128)
    width: Count = Field(le=16_384)
    heads: Count
    #: Examples per sequence, the query included.
    context: Count = Field(32, le=4096)
    target: Literal["noisy", "clean", "posterior"] = "noisy"
    optimizer: Literal["muon", "adamw", "adam"]
    backbone: Mixer = "transformer"
    #: Gives inputs an encoder, and labels an embedding table, of their own.
    encoder: Encoder | None = None
    positions: Literal["learned", "sinusoidal"] = "learned"
    loss_on: Literal["all", "query"] = "all"
    #: Replaces the recipe's own; `warmup` is the share of the steps that leads up to `lr`.
    schedule: Schedule | None = None
    warmup: NonNegative = Field(0.0, lt=1)
    #: The largest norm of the whole gradient.
    clip: Positive | None = None
    curriculum: Curriculum | None = None

    #: Overrides the study's.
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"] | None, Unkeyed] = None
    #: Sequences per backward pass; gradients accumulate. By default, as many as fit.
    micro_batch: Annotated[Count | None, Unkeyed] = None
    compile: Annotated[bool | None, Unkeyed] = None
    checkpoint_seconds: Annotated[Positive | None, Unkeyed] = None

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        scale = context.scale if context else "laptop"
        if values.get("backbone") == "linear_attention":
            width = context.world.signature.d + 1 if context else 1
            return {"recipe": "paper", "width": width, **LINEAR_ATTENTION_DEFAULTS[scale], **values}
        name = values.setdefault("recipe", "paper" if scale == "paper" else "fast")
        defaults = DEFAULTS["paper" if name == "paper" else "fast"][scale]
        return {"optimizer": "adamw" if name == "paper" else "muon", **defaults, **values}

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.width % self.heads:
            raise BadKeyError("heads", f"{self.heads} does not divide the width, {self.width}")
        parameters = self.architecture(Signature(1)).block_parameters
        if parameters > MAX_PARAMETERS:
            raise BadKeyError(
                "width", f"{parameters:,} parameters are past the limit of {MAX_PARAMETERS:,}"
            )
        return self

    @model_validator(mode="after")
    def _check_schedules(self) -> Self:
        if self.warmup and not self.schedule:
            raise BadKeyError("warmup", "needs a schedule, such as constant or cosine")
        if self.schedule == "inverse_sqrt" and not self.warmup:
            raise BadKeyError("schedule", "inverse_sqrt needs a warmup, which sets its time scale")
        if self.curriculum and self.curriculum.points:
            self.curriculum.points.check("curriculum.points", self.steps, self.context)
        return self

    def architecture(self, signature: Signature) -> Architecture:
        sizes = (self.layers, self.width, self.heads, self.context)
        return Architecture(
            self.recipe, *sizes, signature, self.backbone, self.encoder, self.positions
        )

    def epoch_steps(self) -> tuple[int, ...]:
        """The ends of the paper's three epochs but the last: thirds of the run."""
        return tuple(sorted({self.steps * epoch // EPOCHS for epoch in range(1, EPOCHS)} - {0}))

    def saved_steps(self) -> tuple[int, ...]:
        """Where snapshots are kept: the epochs, and 10, 30, 100, 300, ... steps."""
        spaced = {digit * 10**power for power in range(1, 8) for digit in (1, 3)}
        return tuple(sorted({*self.epoch_steps(), *(s for s in spaced if s < self.steps)}))

    def plan_at(self, step: int, d: int) -> StepPlan:
        sizes = (self.batch_at(step), self.points_at(step), self.dimensions_at(step, d))
        return StepPlan(self.lr * self.rate_at(step), *sizes, step)

    def batch_at(self, step: int) -> int:
        """Small batches are the cheaper way down at first; large ones at the end."""
        if self.recipe == "paper":
            return self.batch_size
        return max(1, self.batch_size * (2 + 7 * step // self.steps) // 8)

    def points_at(self, step: int) -> int:
        ramp = self.curriculum and self.curriculum.points
        return ramp.at(step, self.context) if ramp else self.context

    def dimensions_at(self, step: int, d: int) -> int:
        ramp = self.curriculum and self.curriculum.dimensions
        return ramp.at(step, d) if ramp else d

    def rate_at(self, step: int) -> float:
        """The learning rate as a share of `lr`."""
        if self.schedule:
            return rate(self.schedule, step, self.steps, self.warmup)
        if self.recipe == "paper":
            return 1.0
        return min((step + 1) / (0.02 * self.steps), 1 - step / self.steps)


class Training(Recipe):
    """A recipe as a training job gets it."""

    #: The module of the posterior that stands in for the labels, if `target` says so.
    teacher: Annotated[str | None, SourceText] = None

    def modules(self) -> tuple[str, ...]:
        return (self.teacher,) if self.teacher else ()
