"""Gathers an experiment's scores into its result tables, labelled by series and sweep."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dualicl.core.records import Row
from dualicl.results.opening import PAIRED
from dualicl.results.pooling import average_over_k, pool_seeds, retrieval_shares
from dualicl.stages.base import JobContext, restore
from dualicl.store import tables


def run(job: JobContext) -> None:
    swept = job.params["swept"]
    rows: dict[str, list[Row]] = defaultdict(list)
    kept = []
    for part in job.params["parts"]:
        labels = {"series": part["series"], **part["point"]}
        folder = job.inputs[part["input"]]
        rows["facts"] += [row | labels for row in tables.read(folder, "facts")]
        if (folder / "predictions.parquet").exists():
            kept.append((tables.read_table(folder, "predictions"), labels | {"seed": part["seed"]}))
        for row in tables.read(folder, "priors"):
            when = {"seed": part["seed"], "step": row["step"] or part["steps"]}
            rows["priors"].append(row | labels | when)
        if part["seed"] is None:
            rows["curves"] += [row | labels for row in tables.read(folder, "scores")]
            rows["answers"] += [row | labels for row in tables.read(folder, "answers")]
            continue
        labels["seed"] = part["seed"]
        if part.get("reused"):
            text = f"seed {part['seed']} was trained by other code of dualicl (reuse: parameters)"
            rows["facts"].append({"name": "reused", "text": text} | labels)
        rows["loss"] += [row | labels for row in tables.read(folder, "loss")]
        for row in tables.read(folder, "scores"):
            step = row["step"] or part["steps"]
            rows["seeds"].append(row | labels | {"step": step, "progress": step / part["steps"]})

    rows["snapshots"] = pool_seeds(rows["seeds"], [*swept, "series", "step", "metric", "k"])
    rows["curves"] += [row for row in rows["snapshots"] if row["progress"] == 1]
    rows["curves"] += retrieval_shares(rows["curves"], [*swept, "series", "k"])
    rows["curves"] += job.params.get("published", [])
    rows["curves"].sort(key=lambda row: row["series"])
    if job.params.get("averages"):
        every = [row for row in rows["curves"] if "progress" not in row] + rows["snapshots"]
        rows["averages"] = average_over_k(every, [*swept, "series", "step", "metric"])
    rows["noise"] = [
        row | {"table": name} for name in PAIRED for row in rows[name] if row.get("noise")
    ]
    rows["geometry"] = [row for given in job.params["geometry"] for row in _geometry(**given)]
    if kept:
        tables.write_joined(job.folder, "predictions", kept, swept)
    about = {key: job.params[key] for key in ("series", "models")}
    for name, content in rows.items():
        if content or name == "curves":
            tables.write(job.folder, name, content, swept, about)


def _geometry(point: Row, world: object, task: dict[str, Any]) -> Iterator[Row]:
    for part, centres in zip(("mu", "w"), restore("worlds", world).centres, strict=True):
        for group, centre in enumerate(centres, start=1):
            yield {"point": str(group), "part": part, "coordinates": centre} | point
        if task:
            yield {"point": "task", "part": part, "coordinates": task[part]} | point
