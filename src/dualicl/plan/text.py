"""What an experiment's validation does differently when its world is text."""

from typing import Any

from dualicl.core.spec import BadKeyError
from dualicl.evaluation.text_scoring import on_task
from dualicl.metrics.shared.of_answers import AGAINST_RIVALS, names
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.text import TextPredictor
from dualicl.prompts.base import PromptSource
from dualicl.prompts.demonstrations import Demonstrations
from dualicl.worlds.shared.text import TextWorld

DEFAULT_PREDICTORS = {"model": "language_model"}


def check_text(written: Any, prompts: PromptSource, predictors: dict[str, Predictor]) -> None:
    """Refuse the parts of an experiment that are for numbers."""
    if not isinstance(prompts, Demonstrations):
        raise BadKeyError("prompts.kind", "a world of text takes the kind demonstrations")
    for name, predictor in predictors.items():
        if not isinstance(predictor, TextPredictor):
            raise BadKeyError(f"predictors.{name}", f"{predictor.kind} reads numbers, not text")
    if written.metrics:
        always = ", ".join(names(prompts.task))
        raise BadKeyError("metrics", f"leave it out: for text, {always} are always measured")
    for key in ("bounds", "compare_with"):
        if getattr(written, key):
            raise BadKeyError(key, "applies to numbers, not to text")


def metric_names(world: TextWorld, predictor: Any) -> set[str]:
    overall = {*names(world), *predictor.measures, *AGAINST_RIVALS * predictor.has_rivals}
    tasks = world.tasks if len(world.tasks) > 1 else ()
    by_task = {on_task(metric, task) for metric in overall for task in tasks}
    return {*overall, *by_task, *predictor.facts}
