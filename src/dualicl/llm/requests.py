"""What can be asked of a language model.

A stored reply is found by its request's class name, field names and values, so none may change.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

#: JSON data, as it is kept. ``length`` is the most tokens that its request needed room for. From a
#: server it has the ``context`` under which it was asked, and no length if that was too short.
#: A length of 0 is unknown. It is ``filtered`` if a content filter stopped it, and ``sampled`` if
#: it was not asked for at temperature 0. Its ``version`` is explained in replies.py.
Reply = dict[str, Any]


class Scoring(NamedTuple):
    """Its reply has ``log_probabilities``; from a server, with the ``tokens`` that they are of."""

    context: str
    continuation: str


class Completion(NamedTuple):
    """Greedy, to the end of a line. Its reply has ``text``, and whether it ``finished``."""

    prompt: str
    max_tokens: int


class Chat(NamedTuple):
    """Greedy. Its reply is like a completion's."""

    system: str
    user: str
    max_tokens: int

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.user}]


class Comparison(NamedTuple):
    """Zero-shot, in-context and fine-tuned answers to `queries`, each given as its options."""

    preamble: str
    examples: tuple[str, ...]
    queries: tuple[tuple[Scoring, ...], ...]
    lr: float
    seed: int
    #: Of the code that computes the reply, which here is more than the model's word.
    code: str


class ConceptTraining(NamedTuple):
    """Its reply has the losses on `held_out`, before and after. Both have a tuple for each task."""

    examples: tuple[tuple[Scoring, ...], ...]
    held_out: tuple[tuple[Scoring, ...], ...]
    tokens: int
    steps: int
    batch_size: int
    lr: float
    seed: int
    code: str


class ConceptScoring(NamedTuple):
    """Its reply has the ``log_probabilities`` of each task's concept tokens after `example`."""

    training: str  # its key
    example: str


class PrecisionCheck(NamedTuple):
    """Its reply has the ``precision`` that `auto` stands for, and the ``reason``."""

    text: str = (
        "Review: a slow, tender film that earns its last scene.\nSentiment: positive\n\n"
        "Review: two hours of noise, and not one idea.\nSentiment: negative\n\n"
        "Review: the cast is game, but the script gives them nothing.\nSentiment: negative\n\n"
        "Review: funny from the first line, and wise by the end.\nSentiment: positive\n\n"
        "Input: 0.42, -1.30\nOutput: -0.88\n\nInput: 1.17, 0.25\nOutput: 1.42\n\n"
        "23+41=64\n57+18=75\n36+49=85\n72+15=87\n"
    )


#: Part of the keys of stored replies. Change one when, and only when, its method's numbers change,
#: which tests/llm/test_versions.py detects.
COMPARISON_VERSION = "50c4a377082ab5463d20e91a6907e33391d499f105e732269c1f81a97bb27200"
CONCEPTS_VERSION = "e391b6572bb7e4182beca4f5a700201707c7cd58ebcbca892be66ee2d1ebe0a4"

Request = Scoring | Completion | Chat
#: A back end hands it each reply as soon as that is there. A prompt too long may get none.
Keep = Callable[[Request, Reply], None]


def whole_text(request: Request) -> str:
    return "".join(part for part in request if isinstance(part, str))


def most_tokens(text: str) -> int:
    """A token has at least one byte, except for the few with which a tokenizer opens a text."""
    return len(text.encode()) + 4
