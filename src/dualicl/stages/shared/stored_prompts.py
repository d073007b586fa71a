"""The prompts of a data job, as the stages after it read them."""

from collections.abc import Iterator
from pathlib import Path

from dualicl import store
from dualicl.core.blocks import Block
from dualicl.core.loader import load
from dualicl.store import prompt_store


def stored_blocks(folder: Path) -> Iterator[Block]:
    """A quasi-Monte Carlo or weighted sample is drawn again, which is quicker than reading it."""
    if recipe := prompt_store.read_recipe(folder):
        world = recipe.get("world") and load("worlds", recipe["world"])
        source = load("prompts", recipe["prompts"])
        return source.blocks(recipe["seed"], recipe.get("form", "statistics"), world)
    return prompt_store.read_blocks(folder)


def stored_stream(folder: Path) -> str:
    """The name of the prompts' random numbers."""
    return store.read_json(folder / store.RECORD)["stream"]
