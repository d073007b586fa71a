"""Draws one figure from an experiment's tables, as PNG and PDF."""

from functools import cache, partial

from dualicl import tables
from dualicl.atomic import replacing
from dualicl.figures._figure import Tables
from dualicl.figures._style import house_style, save
from dualicl.stages._task import Task, restore


def run(task: Task) -> None:
    folder = task.inputs["table"]
    about = tables.about(folder)
    results = Tables(cache(partial(tables.read, folder)), about["swept"], about["series"])
    with house_style():
        figure = restore("figures", task.params["figure"]).draw(results)
        for form in ("png", "pdf"):
            with replacing(task.folder / f"figure.{form}") as scratch:
                save(figure, scratch, form)
            figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
