"""Demonstrations and queries in text, for models that were pretrained elsewhere."""

from collections.abc import Mapping
from statistics import harmonic_mean
from types import MappingProxyType
from typing import Any

from dualicl.core.context import Context
from dualicl.evaluation.text_scoring import on_task
from dualicl.plan.modalities.base import Modality
from dualicl.predictors.base import Predictor
from dualicl.predictors.language_model import LanguageModel
from dualicl.predictors.shared.text import TextPredictor
from dualicl.prompts.demonstrations import Demonstrations


class Text(Modality):
    name = "text"
    default_predictors = MappingProxyType({"model": "language_model"})
    has_arrays = False
    keeps_answers = True

    def standard_metrics(self, context: Context, predictors: Mapping[str, Predictor]) -> list[Any]:
        world = context.prompts.task
        further = ["macro_f1"] if world.has_options else []
        further += ["retrieval_error_rate"] if world.is_biased else []
        # Unasked only where it comes with the answers, and costs no further request.
        models = [each for each in predictors.values() if isinstance(each, LanguageModel)]
        if world.has_options and all(model.method(True) != "generate" for model in models):
            further.append("right_probability")
        of_fine_tuning = ["rec2ftp", "sim_aou", "sim_am"]
        return [
            "accuracy",
            "error_rate",
            "unparsable",
            "too_long",
            "filtered",
            *further,
            *of_fine_tuning,
        ]

    def further_names(
        self, prompts: Demonstrations, predictor: TextPredictor, measured: set[str]
    ) -> set[str]:
        tasks = prompts.task.tasks if len(prompts.task.tasks) > 1 else ()
        return {on_task(metric, task) for metric in measured for task in tasks} | {*predictor.facts}

    def sample_size(self, prompts: Demonstrations) -> tuple[int, int]:
        world, asked = prompts.task, prompts.seeds * prompts.count
        queries = [min(asked, world.distinct_queries(task)) for task in world.tasks]
        # Each task counts the same, so the one with the fewest queries sets most of the error.
        return round(len(queries) * harmonic_mean(queries)), len(queries) * prompts.seeds

    def notices(self, prompts: Demonstrations) -> tuple[str, ...]:
        return prompts.task.notices

    def remarks(
        self, prompts: Demonstrations, predictors: Mapping[str, Predictor]
    ) -> tuple[str, ...]:
        return (*prompts.task.remarks, *super().remarks(prompts, predictors))
