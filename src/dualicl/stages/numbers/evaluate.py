"""Runs one predictor, or one model at some of its training steps, on the stored prompts."""

from typing import Any

from dualicl.evaluation.scoring import score
from dualicl.metrics.base import MetricInput
from dualicl.predictors.base import Predict
from dualicl.stages.base import JobContext, restore
from dualicl.stages.evaluate import setup_of
from dualicl.stages.numbers.predictions import prediction_rows
from dualicl.stages.shared.stored_prompts import stored_blocks, stored_stream
from dualicl.store import tables
from dualicl.training.layout import weights_path


def run(job: JobContext) -> dict[str, Any]:
    params = job.params
    metrics = [restore("metrics", metric) for metric in params["metrics"]]

    def build(stored: object, model: str, step: int | None = None) -> Predict:
        weights = weights_path(job.inputs[model], step) if model in job.inputs else None
        return restore("predictors", stored).build(setup_of(job)._replace(weights=weights))

    rows, kept = [], []

    def keep(scored: MetricInput) -> None:
        if params.get("keep"):
            kept.append(prediction_rows(scored, metrics))

    for step in params["steps"] or [None]:
        predict = build(params["predictor"], "model", step)
        references = {
            name: predict
            if stored == params["predictor"] and "model" not in job.inputs
            else build(stored, f"model of {name}")
            for name, stored in params["references"].items()
        }
        blocks, stream = stored_blocks(job.inputs["data"]), stored_stream(job.inputs["data"])
        estimates = score(blocks, predict, metrics, references, params["seed"], stream, keep)
        rows += [row | {"step": step} for row in tables.score_rows(estimates)]
    tables.write(job.folder, "scores", rows)
    if kept:
        tables.write_joined(job.folder, "predictions", [(table, {}) for table in kept])
    return {"device": getattr(predict, "device_name", "cpu")}
