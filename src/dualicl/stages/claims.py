"""Gives each of an experiment's claims its verdict."""

from functools import cache, partial

from dualicl import tables
from dualicl.claims._quantity import Results
from dualicl.stages._task import Task, restore


def run(task: Task) -> None:
    folder = task.inputs["table"]
    results = Results(cache(partial(tables.read, folder)), tables.about(folder)["swept"])
    claims = sorted(task.params["claims"].items())
    rows = [restore("claims", stored).judge(name, results) for name, stored in claims]
    tables.write(task.folder, "claims", rows)
