"""Demonstrations and queries in text, for models that were pretrained elsewhere."""

from collections.abc import Mapping
from itertools import chain
from types import MappingProxyType
from typing import Any, cast

from dualicl.core.context import Context
from dualicl.core.spec import specs_within
from dualicl.evaluation.text_scoring import on_task
from dualicl.llm.model import Model
from dualicl.plan.job import Job
from dualicl.plan.modalities.base import Modality
from dualicl.plan.rates import (
    CORE_FLOPS,
    GPU_FLOPS,
    LARGE_THREADS,
    Cost,
)
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.text import TextPredictor
from dualicl.prompts.demonstrations import Demonstrations

LOADING_SECONDS = 10.0


class Text(Modality):
    name = "text"
    default_predictors = MappingProxyType({"model": "language_model"})
    has_arrays = False
    keeps_answers = True

    def standard_metrics(self, context: Context, predictors: Mapping[str, Predictor]) -> list[Any]:
        world = context.prompts.task
        further = ["macro_f1"] * world.has_options + ["retrieval_error_rate"] * world.is_biased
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

    def notices(self, prompts: Demonstrations) -> tuple[str, ...]:
        return prompts.task.notices

    def remarks(
        self, prompts: Demonstrations, predictors: Mapping[str, Predictor]
    ) -> tuple[str, ...]:
        models = (spec for spec in specs_within(predictors) if isinstance(spec, Model))
        own = (cast(TextPredictor, each).remarks(prompts) for each in predictors.values())
        return tuple(chain(prompts.task.remarks, *own, *(model.remarks for model in models)))

    def cost(self, job: Job, data: Job, start: float) -> Cost:
        if job.stage != "evaluate":
            return Cost(start)
        need = job.params["predictor"].needs(data.params["prompts"])
        if not need.parameters:
            return Cost(start + need.seconds)
        flops, wants_gpu = (
            2 * need.parameters * need.tokens,
            job.options["device"] in ("auto", "cuda"),
        )
        on_gpu = LOADING_SECONDS + flops / GPU_FLOPS if wants_gpu else None
        # Small models go faster side by side; large ones would not fit in memory so.
        threads = LARGE_THREADS if need.parameters > 10**9 else 1
        memory_mb = 2000 + need.bytes * 3 // (2 * 10**6)
        return Cost(LOADING_SECONDS + flops / CORE_FLOPS, memory_mb, threads, on_gpu)
