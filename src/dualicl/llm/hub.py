"""Finds a model's files, and the commit that its revision stands for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dualicl.core.errors import JobError
from dualicl.llm.model import Model

#: Pickled weights are never fetched or loaded.
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
WEIGHTS = ["model*.safetensors"]


def commit(model: Model) -> str:
    """A branch stays at the commit that was first downloaded, so that kept replies stay valid."""
    if model.folder:
        return model.folder.contents
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with _explained(model):
        config = try_to_load_from_cache(model.name, "config.json", revision=model.revision)
        if not isinstance(config, str):
            config = hf_hub_download(model.name, "config.json", revision=model.revision)
    return Path(config).parent.name


def files(model: Model) -> Path:
    if model.folder:
        return Path(model.folder.location)
    from huggingface_hub import snapshot_download

    patterns = SMALL_FILES if model.untrained else SMALL_FILES + WEIGHTS
    with _explained(model):
        return Path(snapshot_download(model.name, revision=commit(model), allow_patterns=patterns))


@contextmanager
def _explained(model: Model) -> Iterator[None]:
    try:
        yield
    except JobError:
        raise
    except Exception as error:  # the hub's client and its HTTP library share no base class
        cause = " ".join(str(error).split())[:300]
        raise JobError(
            f"cannot get {model.name} at revision {model.revision} from the Hugging Face hub. "
            f"Check the name, log in if it is gated, or name a folder. The hub said: {cause}"
        ) from None
