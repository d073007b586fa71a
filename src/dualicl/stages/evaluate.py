"""Runs one predictor, or one model at some of its training steps, on the stored prompts."""

import importlib
from typing import Any

from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.predictors.base import Predict
from dualicl.stages.base import JobContext, restore
from dualicl.store import prompt_store, tables
from dualicl.training.layout import weights_path


def run(job: JobContext) -> dict[str, Any]:
    params = job.params
    predictor = restore("predictors", params["predictor"])
    if hasattr(predictor, "evaluator"):  # by name, so that its code is in no other job's key
        return importlib.import_module(predictor.evaluator).run(job, predictor)
    metrics = [restore("metrics", metric) for metric in params["metrics"]]

    def build(stored: object, model: str, step: int | None = None) -> Predict:
        weights = weights_path(job.inputs[model], step) if model in job.inputs else None
        setup = Setup(weights, params["seed"], job.options["device"], job.options["batch_size"])
        return restore("predictors", stored).build(setup)

    rows = []
    for step in params["steps"] or [None]:
        predict = build(params["predictor"], "model", step)
        references = {
            name: predict
            if stored == params["predictor"] and "model" not in job.inputs
            else build(stored, f"model of {name}")
            for name, stored in params["references"].items()
        }
        blocks = prompt_store.read_blocks(job.inputs["data"])
        estimates = score(blocks, predict, metrics, references, params["seed"])
        rows += [
            {"step": step, "metric": metric, "k": k, **estimate._asdict()}
            for (metric, k), estimate in estimates.items()
        ]
    tables.write(job.folder, "scores", rows)
    return {"device": getattr(predict, "device_name", "cpu")}
