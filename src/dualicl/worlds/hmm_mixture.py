"""GINC, the mixture of hidden Markov models of Xie et al. (2022). It writes running text."""

from functools import lru_cache
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from dualicl.core.draws import Draws, Stream
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, Natural, NonNegative, Positive, parse_number
from dualicl.worlds.base import DELIMITER, World

MAX_STATES = 400
MAX_CONCEPTS = 100
DEFAULT_SMOOTHING = 0.01


class Concepts(NamedTuple):
    """Hidden Markov models that share their states. State = entity × properties + property."""

    start: Floats  # (concepts, states)
    transition: Floats  # (concepts, from, to)
    emitted: Array  # (states,): each state's one token

    def smoothed(self, share: float) -> "Concepts":
        """The same, but each step goes to a uniform state with probability `share`."""
        return self._replace(transition=(1 - share) * self.transition + share / len(self.emitted))

    def walk(self, draws: Draws, concept: Array, state: Array, length: int) -> Array:
        """The tokens of `length` states from `state` on, along a new last axis."""
        edges, states = self.transition.cumsum(axis=-1), [state]
        for spot in draws.uniform(length - 1, *state.shape):
            states.append(_pick(edges[concept, states[-1]], spot))
        return self.emitted[np.stack(states, axis=-1)]


class HmmMixture(World):
    """A state is an entity and a property. A concept is a way of moving between properties."""

    kind: Literal["hmm_mixture"] = "hmm_mixture"
    samples_on_device: ClassVar[bool] = False
    has_delimiters: ClassVar[bool] = True

    #: The number of tokens, the delimiter included.
    vocabulary: Count = Field(50, ge=2, le=4096)
    #: The number of entities. `entities` × `properties` is at most 400 states.
    entities: Count = 10
    #: The number of properties. The first one emits the delimiter.
    properties: Count = Field(10, ge=2)
    #: The number of concepts, which are the mixture's groups and equally likely.
    concepts: Count = Field(5, le=MAX_CONCEPTS)
    #: The chance that a step keeps the entity without drawing a move.
    stickiness: NonNegative = Field(0.9, le=1)
    #: Transitions are random blends of permutations. The lower this is, the more one dominates.
    transition_temperature: Positive = 0.1
    #: A document's first state has random probabilities. The higher this is, the more even they
    #: are.
    start_temperature: Positive = 10.0
    #: The chance that a step goes to a uniform state. GINC has none, but the theory needs some.
    jumps: NonNegative = Field(0.0, le=1)
    #: Further jumps that only the posterior assumes. Prompts jump at their delimiters, so this or
    #: `jumps` must be above 0. By default, 0.01, or 0 with `jumps`.
    smoothing: NonNegative = Field(le=1)
    #: Draws the world's tables. It does not follow the study's seed.
    seed: Natural = 0

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Any) -> dict[str, Any]:
        try:
            jumps = parse_number(values.get("jumps", 0))
        except ValueError:
            jumps = 0  # that key's own validation names the fault
        return {"smoothing": 0 if jumps else DEFAULT_SMOOTHING, **values}

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if not (self.jumps or self.smoothing):
            raise BadKeyError(
                "smoothing", "without jumps it must be above 0, or prompts are impossible"
            )
        if (states := self.entities * self.properties) > MAX_STATES:
            raise BadKeyError("entities", f"{states:,} states are past the limit of {MAX_STATES}")
        return self

    @property
    def groups(self) -> int:
        return self.concepts

    @property
    def shares(self) -> Floats:
        return np.full(self.concepts, 1 / self.concepts)

    @property
    def signature(self) -> Signature:
        return Signature(0, self.vocabulary, self.vocabulary)

    def tables(self, numbers: tuple[int, ...] = ()) -> Concepts:
        """The world's concepts, or those of these numbers. From `concepts` + 1 on they are unseen.

        A concept depends only on its number, so a world with fewer has the first of the same.
        """
        return _tables(self, numbers or tuple(range(1, self.concepts + 1)))

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        tables, concept = self.tables(), draws.generator.integers(self.concepts, size=count)
        first = _pick(tables.start[concept].cumsum(axis=-1), draws.uniform(count))
        tokens = tables.walk(draws, concept, first, length)
        return Sample(np.zeros((count, length, 0), np.int64), tokens, tokens)


@lru_cache(maxsize=8)
def _tables(world: HmmMixture, numbers: tuple[int, ...]) -> Concepts:
    shared = Draws(world.seed, Stream.WORLD, 0).generator
    moves = _blend_of_permutations(shared, world.entities, world.transition_temperature)
    entity = world.stickiness * np.eye(world.entities) + (1 - world.stickiness) * moves
    emitted = shared.integers(1, world.vocabulary, size=(world.entities, world.properties))
    emitted[:, 0] = DELIMITER
    starts, transitions = [], []
    for number in numbers:
        rng = Draws(world.seed, Stream.WORLD, number).generator
        starts.append(_random_shares(rng, emitted.size, world.start_temperature))
        moves = _blend_of_permutations(rng, world.properties, world.transition_temperature)
        transitions.append(np.kron(entity, moves))
    return Concepts(np.array(starts), np.array(transitions), emitted.ravel()).smoothed(world.jumps)


def _random_shares(rng: np.random.Generator, size: int, temperature: float) -> Floats:
    logits = rng.random(size) / temperature
    shares = np.exp(logits - logits.max())
    return shares / shares.sum()


def _blend_of_permutations(rng: np.random.Generator, size: int, temperature: float) -> Floats:
    permutations = np.array([rng.permutation(np.eye(size)) for _ in range(size)])
    return np.tensordot(_random_shares(rng, size, temperature), permutations, axes=1)


def _pick(edges: Floats, spot: Floats) -> Array:
    """Scaling by the total keeps rounding from reaching a last state that has no chance."""
    return (edges > (spot * edges[..., -1])[..., None]).argmax(axis=-1)
