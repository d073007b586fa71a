"""What the predictors that a study pretrains have in common."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dualicl.core.prediction import Distribution
from dualicl.core.records import Signature
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Natural, NonEmpty, Unkeyed, parse_integer
from dualicl.predictors.base import Predict, Predictor
from dualicl.predictors.shared.network import overflow
from dualicl.training.recipe import Recipe, Training
from dualicl.worlds.base import World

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


class Trained(Predictor, Recipe):
    # Each seed and each set of snapshots is a job of its own, so adding one reruns no other.
    #: A model is trained for each seed, up to 100; `3` means 0, 1 and 2. Figures show the mean and
    #: the range.
    seeds: Annotated[Seeds, Unkeyed] = (0,)
    #: Also evaluate the model at each third of its training (`epochs`), or at those and at 10, 30,
    #: 100, 300, … steps (`all`). Asking later retrains nothing.
    snapshots: Annotated[Literal["none", "epochs", "all"], Unkeyed] = "none"
    #: Filled in by planning: the kind of world, which decides whose posterior can teach.
    _world_kind: str = ""
    _has_classes: bool = False

    @model_validator(mode="after")
    def _check_against_experiment(self, info: Any) -> Self:
        if info.context is None:
            return self
        world = info.context.world
        self._world_kind, self._has_classes = world.kind, bool(world.signature.label_classes)
        self.check_examples(world)
        if cause := overflow(self.architecture(world.signature), info.context.prompts):
            raise BadKeyError("context", f"{cause}; {self.remedy_for_overflow}")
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
        return self

    def check_examples(self, world: World) -> None:
        """Refuse a world whose examples this network cannot read."""

    @property
    def remedy_for_overflow(self) -> str:
        return "lower k or raise context, or choose positions that are not learned"

    @property
    def runs_users_code(self) -> bool:
        return self.code is not None

    def offers(self, interface: type) -> bool:
        return interface is Distribution and (self.head == "distribution" or self._has_classes)

    @property
    def wants_likelihood_scores(self) -> bool:
        return self.head == "distribution"

    @property
    def note(self) -> str:
        target = "" if self.target == "noisy" else f", {self.target} targets"
        muon = ", Muon" if self.recipe == "paper" and self.optimizer == "muon" else ""
        start = ", paired start" if self.start == "paired" else ""
        return self.architecture(Signature(1)).name + muon + start + target

    def trainings(self) -> dict[int, Training]:
        teacher = f"dualicl.inference.{self._world_kind}" if self.target == "posterior" else None
        values = {name: getattr(self, name) for name in Recipe.model_fields}
        return dict.fromkeys(self.seeds, Training(**values, teacher=teacher))

    def snapshot_steps(self) -> tuple[int, ...]:
        return {"none": (), "epochs": self.epoch_steps(), "all": self.saved_steps()}[self.snapshots]

    def build(self, setup: Setup) -> Predict:
        from dualicl.nn.predicting import NetworkPredictor

        if setup.weights is None:
            raise ValueError(f"a {self.kind} has to be trained first: run it in a study")
        return NetworkPredictor(setup.weights, setup.device, setup.batch_size, self.code)
