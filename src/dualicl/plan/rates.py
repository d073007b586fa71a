"""What estimates of cost are made of.

The processor's rates were measured on one core of an AMD EPYC 7002; the GPU's are assumptions.
"""

from typing import NamedTuple

from dualicl.nn.architecture import Architecture
from dualicl.plan.job import Job

CORE_FLOPS = 4e10
GPU_FLOPS = 5e13
GPU_FLOAT32_FLOPS = 1e13
#: In a small network, time goes into touching activations and into calls, not arithmetic.
CORE_SECONDS_PER_ACTIVATION = 3e-9
SECONDS_PER_LAYER_STEP = 1.5e-3
START_SECONDS = {"train": 4.0, "figure": 2.5}
LARGE_THREADS = 8
#: A machine has about this many cores for each GPU, to share a large job or run a small one each.
CORES_BESIDE_GPU = 8
#: A longer job holds up its study, however many others run beside it.
SHORT_SECONDS = 3600


class Cost(NamedTuple):
    core_seconds: float
    memory_mb: int = 1500
    threads: int = 1
    #: None for a job that never asks for a GPU.
    gpu_seconds: float | None = None

    @property
    def gpus(self) -> int:
        return int(self.gpu_seconds is not None)


def wanted_device(job: Job) -> str:
    """A model's own setting overrides the study's."""
    model = job.params.get("recipe") or job.params.get("predictor")
    return getattr(model, "device", None) or job.options["device"]


def takes_gpu(job: Job, core_seconds: float, gpu_seconds: float, threads: int) -> bool:
    """The times are those of the work that a GPU would take over."""
    device = wanted_device(job)
    rivals = CORES_BESIDE_GPU if core_seconds < SHORT_SECONDS else threads
    gains = gpu_seconds < core_seconds / rivals or _has_unknown_size(job)
    return device == "cuda" or (device == "auto" and gains)


def _has_unknown_size(job: Job) -> bool:
    """A user's whole network may be of any size, so its training and scoring get a GPU."""
    trainings = [each for each in (job, *job.inputs.values()) if each.stage == "train"]
    return any(training.params["recipe"].module for training in trainings)


def shape_of(training: Job) -> Architecture:
    return training.params["recipe"].architecture(training.params["world"].signature)


def threads_for(shape: Architecture) -> int:
    return LARGE_THREADS if shape.is_large else 1


def forward_seconds(shape: Architecture) -> float:
    touching = shape.activations_per_sequence * CORE_SECONDS_PER_ACTIVATION / 3
    return shape.flops_per_sequence / CORE_FLOPS + touching
