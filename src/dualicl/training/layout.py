"""The names of the files that a training leaves in its folder."""

from pathlib import Path

RESUME_STATE = ".resume.safetensors"
#: The time that went into the work up to that state.
TIME_SPENT = ".spent.json"


def branch_path(folder: Path, step: int) -> Path:
    """The whole state after `step` steps, from which a run of another length can go on."""
    return folder / f".branch-{step}.safetensors"


def branch_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob(".branch-*.safetensors"))


def weights_path(folder: Path, step: int | None = None) -> Path:
    """The final weights, or the snapshot after `step` steps."""
    return folder / ("model.safetensors" if step is None else f"step-{step}.safetensors")
