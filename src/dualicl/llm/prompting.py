"""Words demonstrations and a query as requests to a language model."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from dualicl.core.episodes import Item, Layout
from dualicl.llm.requests import Chat, Completion, Scoring

CHAT_TOKENS = 64
NUMBER_TOKENS = 10


def example(item: Item, layout: Layout, channel: bool = False) -> str:
    """An input or a label that is blank goes with its part of the template."""
    parts = [item.input and layout.lead + item.input, item.output and layout.cue + item.output]
    return layout.within.join(filter(None, reversed(parts) if channel else parts))


def preamble(shown: Sequence[Item], layout: Layout, channel: bool = False) -> str:
    examples = filter(None, (example(item, layout, channel) for item in shown))
    return "".join(text + layout.between for text in examples)


def question(query: Item, layout: Layout) -> str:
    return layout.lead + query.input + layout.within + layout.cue


def scoring(context: str, continuation: str) -> Scoring:
    """Tokenisers join a space to the word after it, so it goes with the continuation."""
    bare = context.rstrip(" ")
    return Scoring(bare, context[len(bare) :] + continuation)


@lru_cache(maxsize=16)
def one_begins_another(options: tuple[str, ...]) -> bool:
    """The shorter is then likely wherever the longer is, unless its end is scored too."""
    return any(later.startswith(option) for option, later in pairwise(sorted(options)))


def direct(before: str, query: Item, layout: Layout, ended: bool = False) -> list[Scoring]:
    """For each option: how likely is it, after the input? If `ended`, with what parts examples."""
    context, end = before + question(query, layout), layout.between if ended else ""
    return [scoring(context, option + end) for option in query.options]


def channel(before: str, query: Item, layout: Layout) -> list[Scoring]:
    """For each option: how likely is the input, after it?"""
    return [
        scoring(before + layout.cue + option + layout.within + layout.lead, query.input)
        for option in query.options
    ]


def written(
    before: str, query: Item, layout: Layout, chat: bool, max_tokens: int | None = None
) -> Completion | Chat:
    text = (before + question(query, layout)).rstrip(" ")
    # No option has more tokens than bytes, and one more shows where it ends.
    room = max((len(option.encode()) + 2 for option in query.options), default=NUMBER_TOKENS)
    if not chat:
        return Completion(text, max_tokens or room)
    choices = f"\n\nAnswer the last example with one of these alone: {', '.join(query.options)}"
    after = layout.after or (choices if query.options else "")
    return Chat(layout.system, layout.before + text + after, max_tokens or max(room, CHAT_TOKENS))
