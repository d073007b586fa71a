"""For metrics that draw prompts of their own from the experiment's source."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.loader import load
from dualicl.prompts.base import PromptSource

AnySource = Annotated[
    PromptSource, BeforeValidator(lambda given, info: load("prompts", given, info.context))
]


def with_source(kind: str, values: dict[str, Any], context: Context | None) -> dict[str, Any]:
    if context is None:
        return values
    if type(context.prompts).sample is PromptSource.sample:
        raise ValueError(
            f"{kind} draws fresh inputs, which prompts of kind {context.prompts.kind} cannot give"
        )
    return {**values, "source": context.prompts}
