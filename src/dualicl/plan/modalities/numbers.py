"""Inputs and labels that are real numbers or class indices, in blocks of many prompts."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from dualicl.core.context import Context
from dualicl.core.spec import BadKeyError
from dualicl.metrics.base import Metric
from dualicl.metrics.shared.losses import losses
from dualicl.plan.job import Job
from dualicl.plan.language_costs import asking_cost
from dualicl.plan.modalities.base import DIAGNOSIS, Modality
from dualicl.plan.rates import (
    GPU_FLOAT32_FLOPS,
    START_SECONDS,
    Cost,
    forward_seconds,
    shape_of,
    takes_gpu,
    threads_for,
)
from dualicl.predictors.base import Needs, Predictor
from dualicl.predictors.bayes import exact_distribution_is_known
from dualicl.prompts.base import Form, PromptSource

MAX_PROMPT_VALUES = 20_000_000
MAX_DATA_BYTES = 20 * 10**9
SECONDS_PER_STORED_VALUE = 3e-8
GPU_START_SECONDS = 2.0
SECONDS_PER_FITTED_PARAMETER = 0.3
#: For a classifier that nobody asked to be smooth, which may give a class no probability.
MAX_NATS = 20


class Numbers(Modality):
    name = "numbers"
    default_predictors = MappingProxyType({"bayes": "bayes"})
    own_series = (DIAGNOSIS,)
    has_arrays = True
    keeps_answers = False

    def standard_metrics(self, context: Context, predictors: Mapping[str, Predictor]) -> list[Any]:
        world, asked = context.world, (p.wants_likelihood_scores for p in predictors.values())
        metrics: list[Any] = [*losses(world, context.prompts), "unparsable"]
        metrics += ["error_rate"] * bool(world.signature.label_classes)
        if world.is_scored_by_likelihood or any(asked):
            metrics += [
                "log_loss",
                "coverage",
                *["kl_to_bayes"] * exact_distribution_is_known(world),
            ]
        elif world.signature.label_classes and exact_distribution_is_known(world):
            metrics.append({"kind": "kl_to_bayes", "at_most": MAX_NATS})
        return metrics

    def form(
        self,
        prompts: PromptSource,
        predictors: Mapping[str, Predictor],
        metrics: Mapping[str, list[Metric]],
    ) -> Form:
        obstacles = [f"'{name}'" for name, p in predictors.items() if not p.reads_statistics]
        obstacles += [m.kind for chosen in metrics.values() for m in chosen if m.needs_sequences]
        obstacles += [] if prompts.has_statistics else ["this kind of prompt"]
        obstacles += [] if prompts.decimals is None else ["rounding"]
        if prompts.form == "statistics" and obstacles:
            raise BadKeyError("form", f"{obstacles[0]} needs whole sequences")
        if not obstacles and prompts.form != "sequences":
            return "statistics"  # they are not stored, and are held one k at a time

        values = prompts.values_per_prompt("sequences")
        avoidable = obstacles and prompts.values_per_prompt("statistics") < values
        why = f"; {obstacles[0]} needs whole sequences" if avoidable else ""
        if values > MAX_PROMPT_VALUES:
            raise BadKeyError(
                "k",
                f"a prompt of {values:,} numbers is past the limit of {MAX_PROMPT_VALUES:,}{why}",
            )
        if 8 * values * prompts.count > MAX_DATA_BYTES:
            raise BadKeyError(
                "count",
                f"{8 * values * prompts.count / 1e9:,.0f} GB of prompts are past the limit of "
                f"{MAX_DATA_BYTES / 1e9:.0f} GB{why}",
            )
        return "sequences"

    def cost(self, job: Job, data: Job, start: float) -> Cost:
        prompts = data.params["prompts"]
        passes = len(job.params.get("steps", ())) or 1
        values = prompts.count * prompts.values_per_prompt(data.params["form"])
        if job is data and data.params["form"] == "statistics":
            return Cost(start)
        seconds = start + passes * values * SECONDS_PER_STORED_VALUE
        asked = prompts.count + sum(m.extra_prompts(prompts) for m in job.params.get("metrics", ()))
        if request := job.params.get("request"):
            asked = min(asked, request.prompts)
            seconds += passes * SECONDS_PER_FITTED_PARAMETER * (2 * prompts.signature.d + 1) ** 1.5
        predictors = [job.params.get("predictor"), *job.params.get("references", {}).values()]
        for predictor in predictors:
            each = getattr(predictor, "seconds_per_answer", 0.0)
            seconds += passes * prompts.count * len(prompts.k) * each
        shapes = [shape_of(model) for model in job.inputs.values() if model.stage == "train"]
        shapes += [p.shape for p in predictors if p and p.kind == "checkpoint"]
        if not shapes:
            return asking_cost(job, _needs(job, prompts, asked / prompts.count), seconds)
        seconds += START_SECONDS["train"]
        on_core = passes * asked * sum(map(forward_seconds, shapes))
        # Only large networks are scored on a GPU, and a user's may be one.
        large = [shape for shape in shapes if shape.is_large or shape.backbone == "users_network"]
        moved = passes * asked * sum(map(forward_seconds, large))
        on_gpu = passes * asked * sum(s.flops_per_sequence for s in large) / GPU_FLOAT32_FLOPS
        on_gpu += GPU_START_SECONDS
        threads = max(map(threads_for, shapes))
        wants_gpu = large and takes_gpu(job, moved, on_gpu, threads)
        return Cost(
            seconds + on_core,
            1500 + 12 * sum(shape.block_parameters for shape in shapes) // 10**6,
            threads,
            seconds + on_core - moved + on_gpu if wants_gpu else None,
        )


def _needs(job: Job, prompts: PromptSource, passes: float) -> list[Needs]:
    """Of the language models whose replies no earlier job has kept."""
    references = job.params.get("references", {}).items()
    predictors = [each for name, each in references if f"replies of {name}" not in job.inputs]
    predictors += [job.params["predictor"]] if job.stage == "evaluate" else []
    needs = (each.needs(prompts) for each in predictors)
    return [n._replace(tokens=passes * n.tokens, seconds=passes * n.seconds) for n in needs]
