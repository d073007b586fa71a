"""GINC's prompts: short runs of one concept, each from a fresh entity, between delimiters."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample
from dualicl.core.spec import Count, NonEmpty
from dualicl.prompts.base import Form, OfWorld, world_of_class
from dualicl.worlds.hmm_mixture import MAX_CONCEPTS, Concepts, HmmMixture

#: Probabilities that differ by less than this share are a tie, which the lowest token wins.
TIE = 1e-9


class HmmExamples(OfWorld):
    """An example's last token is its label. The clean label is the likeliest one in its place."""

    kind: Literal["hmm_examples"] = "hmm_examples"
    #: The `hmm_mixture` that the prompts come from. By default, the experiment's.
    world: Annotated[HmmMixture, world_of_class(HmmMixture, "hmm_mixture")]
    #: The tokens of an example, its label included.
    example_length: Count = Field(3, ge=2, le=100)
    #: Each prompt picks one of these concepts, counted from 1. Numbers past the world's are
    #: concepts that pretraining never saw. By default, those of pretraining.
    concepts: (
        Annotated[
            tuple[Count, ...],
            Field(max_length=MAX_CONCEPTS),
            NonEmpty,
            AfterValidator(lambda numbers: tuple(sorted(set(numbers)))),
        ]
        | None
    ) = None

    def positions(self, k: int) -> int:
        """The tokens up to the label at `k`, delimiters included."""
        return (k + 1) * (self.example_length + 1) - 1

    def values_per_prompt(self, form: Form) -> int:
        return self.positions(self.k[-1]) + 1

    @property
    def models(self) -> Concepts:
        return self.world.tables(self.concepts or ())

    def start_distributions(self) -> Floats:
        """(properties - 1, states): a uniform entity, with each property but the delimiter's."""
        world = self.world
        return np.tile(np.eye(world.properties)[1:], world.entities) / world.entities

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        rng, world, models = draws.generator, self.world, self.models
        concept = rng.integers(len(models.start), size=count)
        opening = rng.integers(1, world.properties, size=count)
        states = rng.integers(world.entities, size=(count, length)) * world.properties
        tokens = models.walk(
            draws, concept[:, None], states + opening[:, None], self.example_length
        )
        clean = np.empty((count, length), np.int64)
        for number, transition in enumerate(models.transition):
            # In parts, as every example has a distribution over the states.
            for own in np.array_split(np.flatnonzero(concept == number), length):
                start = self.start_distributions()[opening[own] - 1, None]
                clean[own] = self._likeliest(transition, start, tokens[own, :, :-1])
        return Sample(tokens[..., :-1], tokens[..., -1], clean)

    def _likeliest(self, transition: Floats, states: Floats, inputs: Array) -> Array:
        emitted = self.models.emitted
        for token in np.moveaxis(inputs, -1, 0):
            states = (states * (emitted == token[..., None])) @ transition
        chances = states @ np.eye(self.world.vocabulary)[emitted]
        return (chances >= (1 - TIE) * chances.max(axis=-1, keepdims=True)).argmax(axis=-1)
