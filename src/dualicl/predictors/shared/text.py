"""What every predictor of text offers."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from pydantic import Field

from dualicl.core.context import Context
from dualicl.core.episodes import Answer, Case
from dualicl.core.errors import Unavailable
from dualicl.core.modality import ModalityName
from dualicl.core.setup import Setup
from dualicl.llm.model import AnyModel, Model
from dualicl.llm.prompting import one_begins_another
from dualicl.predictors.base import Needs, Predictor
from dualicl.prompts.demonstrations import Demonstrations

#: Passes over single tokens, as in writing, use a processor about this much worse.
WRITING_PENALTY = 3


class TextPredictor(Predictor):
    modalities: ClassVar[tuple[ModalityName, ...]] = ("text",)
    reads_text = True
    #: The names of what its answers hold in `measures`, and whether they have `rivals`.
    measures: ClassVar[tuple[str, ...]] = ()
    has_rivals: ClassVar[bool] = False
    #: The names of the numbers that it adds to its facts.
    facts: ClassVar[tuple[str, ...]] = ()
    #: Whether its answers can come with their probabilities.
    has_probabilities: ClassVar[bool] = False

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        """One for each query of each case, in order. It may add to `facts`."""
        raise NotImplementedError


class UsesModel(TextPredictor):
    #: The language model. Keys without a `name` change the study's. By default, the study's.
    model: AnyModel = Field(default_factory=dict, validate_default=True)

    @property
    def note(self) -> str:
        return self.model.title


def needs_of(model: Model, prompts: Demonstrations, method: str, passes: float = 1) -> Needs:
    world, tokens, requests = prompts.task, 0.0, 0
    for task in world.tasks:
        options = len(world.classes(task, prompts.template)) or 2
        queries = prompts.seeds * prompts.count * len(prompts.k)
        repeats = {"direct": 1, "channel": options, "generate": WRITING_PENALTY}[method]
        tokens += world.tokens_per_example(task) * (
            prompts.seeds * prompts.k[-1] + queries * repeats
        )
        requests += queries * (1 if method == "generate" else options)
    return needs_for(model, passes * tokens, requests)


def needs_for(model: Model, tokens: float, requests: float) -> Needs:
    if model.server:
        return Needs(seconds=requests / model.server.concurrency)
    return Needs(model.parameters, model.parameters * model.bytes_per_parameter, tokens)


def favouring_short_labels(prompts: Demonstrations, cause: str) -> tuple[str, ...]:
    world = prompts.task
    return tuple(
        f"In {task} one label begins another, and {cause}, which may favour the shorter."
        for task in world.tasks
        if prompts.names == "natural" and one_begins_another(world.classes(task, prompts.template))
    )


def require_weights(model: Model, purpose: str) -> None:
    if model.server:
        raise Unavailable(f"{purpose} needs the weights of {model.name}, which is on a server.")


def require_options(values: dict[str, Any], context: Context | None) -> dict[str, Any]:
    if context and not context.world.has_options:
        raise ValueError(f"this predictor chooses among options, and {context.world.kind} has none")
    return values
