"""The validated parts of an experiment at one point of its sweep."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dualicl.bounds.base import Bound
from dualicl.core.blocks import Block
from dualicl.core.spec import keyed, specs_within
from dualicl.evaluation.checks import Checks
from dualicl.implied.families import PriorRequest
from dualicl.llm.model import Model
from dualicl.metrics.base import Metric
from dualicl.plan.modalities import MODALITIES, Modality
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.trained import Trained
from dualicl.prompts.base import Form, PromptSource
from dualicl.prompts.demonstrations import Demonstrations
from dualicl.prompts.prior import Prior
from dualicl.results.selection import Label
from dualicl.worlds.base import World

#: Bounds and the diagnosis keep a curve for each group.
MAX_ANALYSED_GROUPS = 4096
DIAGNOSIS = "diagnosis"


def language_models(*predictors: Predictor) -> list[Model]:
    """The other predictors are not searched, since they may hold whole worlds."""
    readers = [each for each in predictors if each.reads_text]
    return [spec for spec in specs_within(readers) if isinstance(spec, Model)]


@dataclass(frozen=True)
class Point:
    """An experiment at one combination of its swept values."""

    labels: dict[str, Label]
    world: World
    prompts: PromptSource
    form: Form
    predictors: dict[str, Predictor]
    #: For each predictor, its metrics and the predictors that it is compared with.
    metrics: dict[str, list[Metric]]
    references: dict[str, dict[str, Predictor]]
    bounds: dict[str, Bound]
    diagnosed: bool
    keep: tuple[str, ...] = ()
    implied_prior: PriorRequest | None = None

    @property
    def modality(self) -> Modality:
        return MODALITIES[self.world.modality]

    @property
    def notices(self) -> tuple[str, ...]:
        """What is missing, and the experiment runs without."""
        return self.prompts.task.notices if isinstance(self.prompts, Demonstrations) else ()

    def remarks(self) -> Iterator[str]:
        """What else a reader of the results must be told."""
        if isinstance(self.prompts, Demonstrations):
            yield from self.prompts.task.remarks
        predictors = (self.predictors | next(iter(self.references.values()))).values()
        for predictor in predictors:
            yield from predictor.remarks(self.prompts)
        for model in language_models(*predictors):
            yield from model.remarks

    @property
    def answers(self) -> int:
        """Of all its predictors, with each seed's final model."""
        models = sum(len(predictor.trainings()) or 1 for predictor in self.predictors.values())
        return models * self.prompts.count * len(self.prompts.k)

    def blocks(self, seed: int) -> Iterator[Block]:
        return self.prompts.blocks(seed, self.form, self.world)

    @cached_property
    def rare_for(self) -> World | None:
        """The world, if the prompts depend on it. Those that do not are shared between worlds."""
        return self.world if self.prompts.search(self.world, self.form).tilts else None

    def checks(self, name: str) -> Checks:
        world, prompts, predictor = self.world, self.prompts, self.predictors[name]
        is_drawn = prompts.kind != "file" and self.modality.has_arrays
        may_be_mixture = world.groups > 1 or world.kind == "python"
        may_hide = is_drawn and may_be_mixture and not prompts.can_search(world)
        if world.kind != "python" or self.references[name].get("bayes") in (None, predictor):
            return Checks(may_hide=may_hide)
        prior = Prior(world=world, k=prompts.k, count=prompts.count)
        is_on_prior = keyed(prompts) == keyed(prior)
        # A table has no answers to other prompts, and a language model's would cost.
        can_compete = is_on_prior or not (predictor.kind == "table" or predictor.reads_text)
        return Checks(
            may_hide=may_hide, prior=prior if can_compete else None, is_on_prior=is_on_prior
        )

    def is_model(self, name: str) -> bool:
        """Whether that series is a network, a language model or a user's own, and no formula."""
        predictor = self.predictors.get(name)
        if predictor is None:
            return False
        is_loaded = predictor.kind in ("checkpoint", "table") or language_models(predictor)
        return bool(predictor.trainings() or predictor.runs_users_code or is_loaded)

    def fits_prior_of(self, name: str) -> bool:
        return self.implied_prior is not None and name in self.implied_prior.of

    def true_prior_of(self, name: str) -> World | None:
        """The world that it was trained on, if an implied prior can be compared with that."""
        predictor = self.predictors[name]
        world = (predictor.world if isinstance(predictor, Trained) else None) or self.world
        is_alike = (world.kind, world.memory) == (self.world.kind, self.world.memory)
        return (
            world if is_alike and (_has_centres(world) or world.kind == "markov_mixture") else None
        )

    def facts_of(self, name: str) -> tuple[str, ...]:
        return getattr(self.predictors[name], "facts", ())

    @property
    def has_centres(self) -> bool:
        """Whether its world has centres that can be listed and drawn."""
        return _has_centres(self.world)


def _has_centres(world: World) -> bool:
    return world.kind == "linear_mixture" and world.groups <= MAX_ANALYSED_GROUPS
