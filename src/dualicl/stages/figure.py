"""Draws one figure from an experiment's tables, as PNG and PDF."""

from functools import cache, partial

from dualicl.figures.shared.style import house_style, save
from dualicl.results.selection import Results
from dualicl.stages.base import JobContext, restore
from dualicl.store import tables
from dualicl.store.atomic import replacing


def run(job: JobContext) -> None:
    folder = job.inputs["table"]
    about = tables.about(folder)
    results = Results(cache(partial(tables.read, folder)), about["swept"], about["series"])
    with house_style():
        figure = restore("figures", job.params["figure"]).draw(results)
        for form in ("png", "pdf"):
            with replacing(job.folder / f"figure.{form}") as scratch:
                save(figure, scratch, form)
            figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
