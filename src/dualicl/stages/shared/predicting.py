"""What the stages that run a predictor share."""

from contextlib import AbstractContextManager

from dualicl import store
from dualicl.core.setup import Setup
from dualicl.nn.gpu_locks import as_job
from dualicl.predictors.base import Predict
from dualicl.stages.base import JobContext, restore
from dualicl.training.layout import weights_path


def sharing_gpus(job: JobContext) -> AbstractContextManager[None]:
    return as_job(job.label, job.folder.parent.parent / store.LOCKS.name)


def setup_of(job: JobContext) -> Setup:
    options = {name: job.options[name] for name in ("device", "batch_size", "run")}
    return Setup(seed=job.params["seed"], store=job.folder.parent.parent, **options)


def built(job: JobContext, stored: object, model: str, step: int | None = None) -> Predict:
    """`model` names the input that has its weights, if it was trained."""
    weights = weights_path(job.inputs[model], step) if model in job.inputs else None
    return restore("predictors", stored).build(setup_of(job)._replace(weights=weights))
