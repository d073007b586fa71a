"""A language model, given the candidates that best predict their task's learnt concept tokens."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.episodes import Answer, Case, Episode
from dualicl.core.errors import MissingData
from dualicl.core.moments import Moments
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Count, Positive
from dualicl.llm import prompting
from dualicl.llm.cached_client import CachedClient
from dualicl.llm.model import AnyModel
from dualicl.llm.replies import method_version, request_key
from dualicl.llm.requests import CONCEPTS_VERSION, ConceptScoring, ConceptTraining, Reply
from dualicl.predictors.base import Needs
from dualicl.predictors.language_model import LanguageModel
from dualicl.predictors.shared.text import require_weights
from dualicl.prompts.demonstrations import Demonstrations
from dualicl.worlds.base import AnyWorld
from dualicl.worlds.shared.text import Template, TextWorld, Turn

if TYPE_CHECKING:
    from dualicl.llm.concepts import Concepts


class ConceptSelection(LanguageModel):
    """Wang et al.'s method. It needs two data sets or more, and `candidates` in the prompts.
    `language_model` on the same prompts is the uniform choice.
    """

    kind: Literal["concept_selection"] = "concept_selection"  # type: ignore[assignment]
    #: The model that learns the tokens and ranks the candidates. By default, the study's.
    selector: AnyModel = Field(default_factory=dict, validate_default=True)
    #: How many concept tokens each task gets.
    tokens: Count = Field(10, le=100)
    #: How many examples of each task the tokens are learnt from.
    examples: Count = 500
    #: How many further examples of each task the learnt tokens are tested on.
    held_out: Count = 32
    #: The steps of learning the tokens.
    steps: Count = 1000
    #: Examples in each step.
    batch_size: Count = Field(16, le=1024)
    #: The tokens' learning rate.
    lr: Positive = 0.01
    #: Divides a candidate's log-probabilities before they are compared across tasks.
    temperature: Positive = 50.0
    #: The prompts', filled in by planning.
    world: SkipJsonSchema[AnyWorld]
    wording: SkipJsonSchema[Template]

    modalities = ("text",)
    facts = ("concept_loss_before", "concept_loss_after")

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        values = super().expand(values, short, context)
        if context is None:
            return values
        return values | {"world": context.prompts.world, "wording": context.prompts.template}

    @model_validator(mode="after")
    def _check_setting(self, info: Any) -> Self:
        if info.context is None:
            return self
        prompts: Demonstrations = info.context.prompts
        require_weights(self.selector, "Learning concept tokens")
        if len(prompts.task.tasks) < 2:
            if prompts.task.notices:
                raise MissingData(*prompts.task.notices)
            raise ValueError("concept tokens tell tasks apart: name two or more data sets")
        if prompts.candidates <= prompts.k[-1]:
            raise ValueError(
                "there is nothing to select: set prompts.candidates above the largest k"
            )
        own_labels = prompts.names == "natural" and prompts.labels in ("gold", "random")
        if not own_labels or prompts.inputs != "own":
            raise ValueError("concept tokens are learnt from a task's own inputs and label names")
        try:
            prompts.task.check_sizes(self.examples + self.held_out, 1, 1, balanced=False)
        except BadKeyError as error:
            raise BadKeyError(
                "examples", f"with {self.held_out} held out, this {error.cause}"
            ) from None
        return self

    def needs(self, prompts: Demonstrations) -> Needs:
        asking, world = super().needs(prompts), prompts.task
        length = self.tokens + max(map(world.tokens_per_example, world.tasks))
        ranked = prompts.seeds * prompts.candidates * len(world.tasks) ** 2
        work = self.selector.parameters * length * (2 * self.steps * self.batch_size + ranked)
        parameters = max(asking.parameters, self.selector.parameters)
        size = asking.bytes + self.selector.parameters * self.selector.bytes_per_parameter
        return Needs(parameters, size, (work + asking.parameters * asking.tokens) / parameters)

    def training(self, seed: int) -> ConceptTraining:
        assert isinstance(self.world, TextWorld)
        drawn = []
        for task in self.world.tasks:
            layout, count = self.world.layout(task, self.wording), self.examples + self.held_out
            items, _ = self.world.draw(Turn(seed, task, 0, 1), self.wording, [None] * count, 0)
            drawn.append(
                [prompting.scoring(prompting.question(i, layout), i.output) for i in items]
            )
        return ConceptTraining(
            tuple(tuple(own[: self.examples]) for own in drawn),
            tuple(tuple(own[self.examples :]) for own in drawn),
            *(self.tokens, self.steps, self.batch_size, self.lr, seed),
            method_version(CONCEPTS_VERSION, chain(*drawn)),
        )

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        assert isinstance(self.world, TextWorld)
        selector = _Selector(CachedClient(self.selector, setup), self.training(setup.seed))
        ranked = {}
        for episode in dict.fromkeys(case.episode for case in cases):
            own = self.world.tasks.index(episode.task)
            order = ranking(selector.scores(episode), own, self.temperature)
            best_first = tuple(episode.demonstrations[index] for index in order)
            ranked[episode] = episode._replace(demonstrations=best_first)
        facts["selector"] = selector.client.description
        for when, losses in selector.losses().items():
            moments = Moments()
            moments.add(np.array(losses))
            facts[f"concept_loss_{when}"] = moments.estimate()
        del selector  # and its model with it, before the next one is loaded
        yield from super().answer(
            [c._replace(episode=ranked[c.episode]) for c in cases], setup, facts
        )


def ranking(log_probabilities: np.ndarray, own: int, temperature: float) -> list[int]:
    """The rows (candidates), by the share that the column `own` has among the tasks."""
    softened = log_probabilities / temperature
    shares = softened[:, own] - np.logaddexp.reduce(softened, axis=1)
    return np.argsort(-shares, kind="stable").tolist()


class _Selector:
    """Concept tokens behind kept replies: they are learnt only if some score is missing."""

    def __init__(self, client: CachedClient, training: ConceptTraining) -> None:
        self.client, self.training, self.key = client, training, request_key(training)

    @cached_property
    def concepts(self) -> "Concepts":
        from dualicl.llm.concepts import Concepts

        concepts = Concepts(self.client.loaded, self.training)
        concepts.learn(self.client.replies.folder / f"concepts-{self.key}.safetensors")
        return concepts

    def losses(self) -> Reply:
        """On the held-out examples, before and after learning."""
        if (reply := self.client.replies.get(self.training)) is None:
            from dualicl.llm.concepts import Concepts

            held_out, unlearnt = (
                self.training.held_out,
                Concepts(self.client.loaded, self.training),
            )
            reply = {"before": unlearnt.losses(held_out), "after": self.concepts.losses(held_out)}
            self.client.replies.keep(self.training, reply)
        return reply

    def scores(self, episode: Episode) -> np.ndarray:
        rows = []
        for item in episode.demonstrations:
            request = ConceptScoring(self.key, prompting.example(item, episode.layout))
            if (reply := self.client.replies.get(request)) is None:
                reply = {"log_probabilities": self.concepts.log_probabilities(request.example)}
                self.client.replies.keep(request, reply)
            rows.append(reply["log_probabilities"])
        return np.array(rows)
