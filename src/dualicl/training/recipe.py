"""How to pretrain one network: its keys, and what each step does."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from dualicl.core.context import Context
from dualicl.core.records import Signature
from dualicl.core.spec import (
    BadKeyError,
    Count,
    Natural,
    NonNegative,
    Positive,
    Spec,
    Unkeyed,
    suggest,
)
from dualicl.nn.architecture import Architecture, Encoder, OurBackbone, PositionCode, Style
from dualicl.training.curriculum import Curriculum
from dualicl.training.defaults import DEFAULT_CONTEXT, can_pair, with_defaults
from dualicl.training.schedules import Schedule, rate
from dualicl.usercode.code import AnyCode, UserCode, user_code
from dualicl.usercode.files import UserFile
from dualicl.usercode.scripted import Arguments, Depends
from dualicl.worlds.base import AnyWorld

MAX_STEPS, MAX_PARAMETERS = 10**7, 2 * 10**9
EPOCHS = 3
TEACHER = "dualicl.training.teacher"
DEFAULT_COMPONENTS = 4
LEAST_SHARED_STEPS = 10
#: The least width that holds the paired start's positions.
PAIRED_WIDTH = 6
WHITENING_STEPS = 20
#: Under `fast` nothing depends on the run's length, up to its last `COOLDOWN`:
#: the rate rises, stays, and falls as the inverse square root, and the batch grows.
WARMUP_STEPS, STEADY_STEPS, GROWING_STEPS, COOLDOWN = 20, 400, 300, 0.5


def _backbone(given: Any, info: Any) -> Any:
    if given in get_args(OurBackbone):
        return given
    if isinstance(given, str) and ".py" not in given and ":" not in given:
        hint = suggest(given, get_args(OurBackbone))
        raise ValueError(f"{given!r} is neither ours nor written as file.py:Class; {hint}")
    return user_code(given, info.context)


_WrittenBackbone = OurBackbone | Annotated[str, Field(pattern=r"\.py\s*:")]
Backbone = Annotated[
    OurBackbone | UserCode, BeforeValidator(_backbone, json_schema_input_type=_WrittenBackbone)
]


class Recipe(Spec):
    #: The network's layout, and the other keys' defaults. On chains and running text, and for
    #: `lstm` and `rnn`, `fast` has the defaults of `fast_v1`. By default, `fast`; `paper` for
    #: `linear_attention`, and for a `transformer` at `paper` scale.
    recipe: Style
    #: Training steps. By default, 1,100 under `fast` and 4,500 under `gpt2` (4,000 and 6,500 at
    #: `workstation` scale), and 2,500 under `fast_v1`; 30,000 at `paper` scale or under `paper`; 30
    #: at `smoke` scale.
    steps: Count = Field(le=MAX_STEPS)
    #: Sequences in a step; the fast recipes start at a quarter of it. By default, 5,120 /
    #: `context` under `fast` and 1,536 / `context` under `gpt2`, at least 16; 128 under `fast_v1`;
    #: 256 under `paper`; more at the larger scales, and less at `smoke` scale.
    batch_size: Count = Field(le=65_536)
    #: The peak learning rate. By default, 0.03 under `fast`, 0.012 under `gpt2`, 0.02 under
    #: `fast_v1` (0.01 at `paper` scale), 1e-5 under `paper`; 0.01 for a `network`, except under
    #: `paper`.
    lr: Positive
    #: The optimiser's weight decay. By default, 0, or 1e-5 under `paper`.
    weight_decay: NonNegative
    #: The number of blocks. By default, 3 under `fast` and `gpt2`, 2 under `fast_v1`, 10 under
    #: `paper` (2 at `smoke` scale).
    layers: Count = Field(le=128)
    #: The size of a token's state. In a default, d counts up to 80 and the result is rounded up to
    #: a multiple of 8. By default, 16 + d and at least 32 under `fast`, and 16 + 2.5 d and at least
    #: 64 under `gpt2`; more at the larger scales; 32 under `fast_v1` (64 at `paper` scale), 1,024
    #: under `paper`; 32 at `smoke` scale.
    width: Count = Field(le=16_384)
    #: Attention heads; they must divide `width`. By default, 1, or 4 under `gpt2` and 8 under
    #: `paper`.
    heads: Count
    #: Examples in a training sequence, the query included; on running text, tokens. k must be below
    #: it, unless `positions` allow more.
    context: Count = Field(DEFAULT_CONTEXT, le=4096)
    #: What the loss compares with. `clean` and `posterior` replace real labels in the loss but not
    #: in the prompt, and so tell the model what pretraining data would not.
    target: Literal["noisy", "clean", "posterior"] = "noisy"
    #: `distribution` predicts a real label's density, and trains by likelihood, as classes do.
    head: Literal["mean", "distribution"] = "mean"
    #: How many Gaussians that density mixes, under ``head: distribution``. Not for a `network`.
    components: Count = Field(DEFAULT_COMPONENTS, le=32)
    #: `muon` is for the matrices, with AdamW for the rest. By default, `muon`, but `adamw` under
    #: `paper` or for a `network`.
    optimizer: Literal["muon", "adamw", "adam"]
    #: `delta_rule`, `state_space` or your mixing layer replaces attention, and `lstm` or `rnn` the
    #: blocks. `linear_attention` is one head without softmax, and by default takes 5,000 steps of
    #: Adam at 1e-3. Not for a `network`.
    backbone: Backbone = "transformer"
    #: A user's whole network, in the place of ours.
    module: AnyCode | None = None
    #: Keyword arguments for your own module or mixing layer. They can be swept.
    arguments: Arguments = {}  # noqa: RUF012 (pydantic copies defaults)
    #: Files or folders that your own module or mixing layer reads where Python cannot see it.
    depends: Depends = ()
    #: For real inputs with class labels, under `gpt2` or `paper`: inputs get this encoder, and
    #: labels an embedding table. `resnet` reads square images. Not for a `network`.
    encoder: Encoder | None = None
    #: How a token's position is given. With any but `learned`, k may pass the `context`. `rotary`
    #: needs ``backbone: transformer``.
    positions: PositionCode = "learned"
    #: Under `gpt2`, `paired` starts with heads by which each y attends to its own example, and
    #: `random` plants nothing. By default, `paired` for attention with learned positions.
    start: Literal["paired", "random"] = "random"
    #: `query` scores the last position alone, so answers at k below `context` - 1 are untrained.
    loss_on: Literal["all", "query"] = "all"
    #: How the learning rate goes on after the warm-up. `linear` and `cosine` fall to 0, and
    #: `inverse_sqrt` needs a `warmup`. By default, the recipe's own.
    schedule: Schedule | None = None
    #: The share of the steps over which the rate rises to `lr`. It needs a `schedule`.
    warmup: NonNegative = Field(0.0, lt=1)
    #: The largest norm of the whole gradient; a longer one is scaled down to it.
    clip: Positive | None = None
    #: Start with few dimensions or few examples, and add more as training goes on.
    curriculum: Curriculum | None = None
    #: Train on this many fixed sequences, shuffled for each pass over them. A larger set extends a
    #: smaller one, and each seed draws its own. By default, every step has new sequences.
    dataset_size: Count | None = None
    #: Of the layers in training. Weights, head, loss and evaluation are always float32. `auto` is
    #: `bfloat16` on an A100 or a later GPU, except for recurrent networks and your own code; and
    #: for `gpt2` on a CPU with that arithmetic, up to 128 tokens.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    #: Where it is trained. A device that is absent is an error. By default, the study's.
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"] | None, Unkeyed] = None
    #: Sequences in a backward pass; gradients accumulate. By default, as many as fit.
    micro_batch: Annotated[Count | None, Unkeyed] = None
    #: Whether to use ``torch.compile``. By default, on CUDA from 10¹⁶ operations, but not for
    #: recurrent networks or your own code.
    compile: Annotated[bool | None, Unkeyed] = None
    #: Seconds between checkpoints. By default, 5, or 100 times what saving takes if that is longer.
    checkpoint_seconds: Annotated[Positive | None, Unkeyed] = None

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        return with_defaults(values, context)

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
        if self.dataset_size and self.curriculum and self.curriculum.dimensions:
            raise BadKeyError(
                "dataset_size", "fixed sequences cannot have a curriculum of dimensions"
            )
        return self

    @model_validator(mode="after")
    def _check_backbone(self, info: Any) -> Self:
        if self.code and info.context and "depends" in self.model_fields_set:
            self.code.declare()
        for key in ("arguments", "depends"):
            if getattr(self, key) and not self.code:
                raise BadKeyError(key, "needs a backbone of your own, written as file.py:Class")
        if (given := "d" if self.module else "width") in self.arguments:
            raise BadKeyError(f"arguments.{given}", "is passed to your class already; leave it out")
        if self.positions == "rotary" and self.backbone != "transformer":
            raise BadKeyError("positions", "rotary acts inside our attention; use none instead")
        if self.precision == "bfloat16" and self.backbone in ("lstm", "rnn"):
            raise BadKeyError("precision", f"cuDNN would run an {self.backbone} in float16 instead")
        return self

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.start == "paired" and not can_pair(vars(self)):
            raise BadKeyError(
                "start", "paired needs recipe: gpt2 with attention, learned positions, no encoder"
            )
        if self.start == "paired" and self.width < (least := max(PAIRED_WIDTH, 2 * self.heads)):
            raise BadKeyError(
                "width", f"the paired start needs at least {least}; or write start: random"
            )
        return self

    @model_validator(mode="after")
    def _check_head(self) -> Self:
        if self.components != DEFAULT_COMPONENTS and (self.head == "mean" or self.module):
            cause = "is your module's to choose" if self.module else "needs head: distribution"
            raise BadKeyError("components", cause)
        if self.head == "distribution" and self.target != "noisy":
            raise BadKeyError(
                "target", "must be noisy, since a distribution is that of the noisy label"
            )
        if self.head == "distribution" and self.backbone == "linear_attention":
            raise BadKeyError("head", "linear_attention gives one number, and so only a mean")
        return self

    @property
    def code(self) -> UserCode | None:
        """The user's mixer or network."""
        return self.module or (self.backbone if isinstance(self.backbone, UserCode) else None)

    def architecture(self, signature: Signature) -> Architecture:
        backbone = self.backbone if isinstance(self.backbone, str) else "users_mixer"
        return Architecture(
            self.recipe,
            self.layers,
            self.width,
            self.heads,
            self.context,
            signature,
            "users_network" if self.module else backbone,
            self.encoder,
            self.positions,
            self.code.name if self.code else "",
            self.arguments,
            self.components * (self.head == "distribution" and not signature.label_classes),
        )

    def epoch_steps(self) -> tuple[int, ...]:
        """The ends of the paper's three epochs but the last: thirds of the run."""
        return tuple(sorted({self.steps * epoch // EPOCHS for epoch in range(1, EPOCHS)} - {0}))

    def saved_steps(self) -> tuple[int, ...]:
        """Where snapshots are kept: the epochs, and 10, 30, 100, 300, ... steps."""
        spaced = {digit * 10**power for power in range(1, 8) for digit in (1, 3)}
        return tuple(sorted({*self.epoch_steps(), *(s for s in spaced if s < self.steps)}))

    def branch_steps(self) -> tuple[int, ...]:
        """Where the whole state is kept, for runs of other lengths to go on from."""
        shared = self.steps_shared_with(2 * self.steps)
        wanted = {*self.epoch_steps(), shared} - {0, self.steps}
        return tuple(sorted(step for step in wanted if step <= shared))

    def steps_shared_with(self, steps: int) -> int:
        """For how many steps a run of `steps` steps is the same as this one; 0 for a handful."""
        other, shorter = self.model_copy(update={"steps": steps}), min(steps, self.steps)
        if other.unseen_step != self.unseen_step:
            return 0
        differing = (
            step
            for step in range(shorter)
            if (self.rate_at(step), self.batch_at(step))
            != (other.rate_at(step), other.batch_at(step))
        )
        shared = next(differing, shorter)
        return shared if shared >= LEAST_SHARED_STEPS else 0

    @property
    def unseen_step(self) -> int:
        """A step that is never taken, whose data a network may measure its units on."""
        return self.steps if self.recipe == "fast_v1" else MAX_STEPS

    def batch_at(self, step: int) -> int:
        """Small batches are the cheaper way down at first; large ones at the end."""
        if self.recipe in ("gpt2", "paper"):
            return self.batch_size
        growing = self.steps if self.recipe == "fast_v1" else GROWING_STEPS
        return max(1, self.batch_size * min(8, 2 + 7 * step // growing) // 8)

    def whitens_at(self, step: int) -> bool:
        """Whether Muon measures its layers' inputs anew."""
        is_plain = self.recipe == "gpt2" and self.backbone == "transformer" and not self.module
        return is_plain and step % WHITENING_STEPS == 0

    def points_at(self, step: int) -> int:
        ramp = self.curriculum and self.curriculum.points
        return ramp.at(step, self.context) if ramp else self.context

    def examples_read(self) -> int:
        """In the whole run, repeats included."""
        return sum(self.batch_at(step) * self.points_at(step) for step in range(self.steps))

    def dimensions_at(self, step: int, d: int) -> int:
        ramp = self.curriculum and self.curriculum.dimensions
        return ramp.at(step, d) if ramp else d

    def rate_at(self, step: int) -> float:
        """The learning rate as a share of `lr`."""
        if self.schedule:
            return rate(self.schedule, step, self.steps, self.warmup)
        if self.recipe == "paper":
            return 1.0
        if self.recipe == "fast_v1":
            return min((step + 1) / (0.02 * self.steps), 1 - step / self.steps)
        if self.recipe == "gpt2":
            return min((step + 1) / WARMUP_STEPS, (1 - step / self.steps) ** 1.5)
        trunk = min((step + 1) / WARMUP_STEPS, 1.0, (STEADY_STEPS / (step + 1)) ** 0.5)
        return trunk * min(1.0, (1 - step / self.steps) / COOLDOWN)


class Training(Recipe):
    """A recipe as a training job gets it."""

    #: The module of the posterior that stands in for the labels, if `target` says so.
    teacher: Annotated[str | None, Unkeyed] = None
    #: The snapshots that were asked for beyond the usual ones.
    further_snapshots: tuple[Count, ...] = ()

    def saved_steps(self) -> tuple[int, ...]:
        return tuple(sorted({*super().saved_steps(), *self.further_snapshots}))

    def modules(self) -> tuple[str, ...]:
        return (TEACHER, self.teacher) if self.teacher else ()


class Pretraining(Spec):
    """All the parameters that determine one model's weights."""

    world: AnyWorld
    #: The study's seed, and the model's own.
    seed: Natural
    recipe: Training
    model_seed: Natural
    #: The weights that it starts from: a file, or the key of the training that makes them.
    init: UserFile | str | None = None

    @property
    def seeds(self) -> tuple[int, int]:
        return self.seed, self.model_seed
