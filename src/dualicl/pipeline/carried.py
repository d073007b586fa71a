"""The trained models that a bundle carries in ``results/``, which spare a rerun their training."""

import shutil

from dualicl import store
from dualicl.pipeline import history
from dualicl.pipeline.ledger import RESULTS
from dualicl.report.layout import WEIGHTS
from dualicl.store import contents
from dualicl.store.atomic import PARTIAL_SUFFIX


def restore() -> None:
    """Copy those that the store lacks into it."""
    trainings = store.STORE / "train"
    carried = (record.parent for record in (RESULTS / WEIGHTS).glob(f"*/{store.RECORD}"))
    absent = [f for f in carried if not (trainings / f.name).exists() and contents.is_intact(f)]
    for folder in absent:
        with history.store_lock():
            scratch = trainings / f".{folder.name}{PARTIAL_SUFFIX}"
            shutil.copytree(folder, scratch, dirs_exist_ok=True)
            scratch.rename(trainings / folder.name)
