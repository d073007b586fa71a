"""Write an experiment's prompts for an outside model: prompt, k, x1 ... xd, y and needed.

Predict y in each row where `needed` is 1, from that row's inputs and the rows above it in its
prompt. Save the columns prompt, k and prediction, and name that file in the study:

    predictors: {outside: {kind: table, path: predictions.csv}}

With `head: distribution` there, add a column variance. For class labels, save probability_0,
probability_1, ... in the place of prediction.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dualicl.cli.shared.output import add_output, write_tables
from dualicl.cli.shared.study import STUDY_HELP, add_study_options, settings, study_file
from dualicl.core.blocks import Sequences
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.spec import BadKeyError, suggest
from dualicl.evaluation.scoring import score
from dualicl.plan.point import Point
from dualicl.plan.study import read_study
from dualicl.predictors.table import Table
from dualicl.prompts.base import PromptSource
from dualicl.usercode.files import UserFile
from dualicl.usercode.prompt_names import prompt_names

#: The predictions for this many still fit in a file that can be read back.
MAX_ROWS = 20_000_000
_NO_FILE = UserFile(location="", contents="")
#: Stand-ins: the first suits any metric that a table can, and the second only those of means.
_ANY_TABLE, _POINT_TABLE = Table(path=_NO_FILE, classes=2), Table(path=_NO_FILE)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", help="its name in the study")
    parser.add_argument("study", nargs="?", metavar="STUDY", help=STUDY_HELP)
    add_output(parser)
    add_study_options(parser)


def main(arguments: Namespace) -> None:
    narrow = partial(_without_tables, arguments.experiment)
    study = read_study(study_file(arguments), settings(arguments), arguments.set, narrow)
    points = study.experiments[arguments.experiment].points
    if not points[0].modality.has_arrays:
        raise ValueError("these prompts are text; to use an outside model, put it on a server")
    rows = sum(source.count * (source.k[-1] + 1) for source in _sources(points))
    if rows > MAX_ROWS:
        raise ValueError(f"{rows:,} rows are past the limit of {MAX_ROWS:,}; lower k or count")
    write_tables(_tables(points, study.settings.seed), arguments.output)


def _sources(points: list[Point]) -> list[PromptSource]:
    """The distinct ones: a sweep of the world or of a predictor may leave the prompts alone."""
    return list({repr(point.prompts): point.prompts for point in points}.values())


def _without_tables(name: str, data: dict[str, Any]) -> dict[str, Any]:
    """The one experiment, with a stand-in for each table, which may not have been made yet."""
    experiments = data.get("experiments")
    if not isinstance(experiments, dict) or not experiments:
        return data
    if name not in experiments:
        raise BadKeyError("experiments", f"there is no '{name}'; {suggest(name, experiments)}")
    experiment = experiments[name]
    if isinstance(experiment, dict) and isinstance(experiment.get("predictors"), dict):
        given = experiment["predictors"]
        tables = [k for k, v in given.items() if isinstance(v, dict) and v.get("kind") == "table"]
        experiment = experiment | {"predictors": given | dict.fromkeys(tables, _ANY_TABLE)}
        if isinstance(sweep := experiment.get("sweep"), dict):
            gone = tuple(f"predictors.{table}." for table in tables)
            experiment["sweep"] = {k: v for k, v in sweep.items() if not f"{k}.".startswith(gone)}
        experiment |= {key: {} for key in ("figures", "claims", "tables", "numbers")}
    return data | {"experiments": {name: experiment}, "only": [], "style": {}, "report": {}}


def _tables(points: list[Point], seed: int) -> Iterator[pa.Table]:
    """Each prompt that a table will be asked about, once: metrics may make up some of their own."""
    asked: list[Sequences] = []

    def record(prompts: Sequences) -> Iterator[Prediction]:
        asked.append(prompts)
        return (PointPrediction(np.zeros(len(prompts.x))) for _ in prompts.ks)

    seen: set[str] = set()
    for point in points:
        if point.world.signature != points[0].world.signature:
            raise ValueError("the sweep changes the dimension: narrow it with --set to export")
        metrics = {metric.kind: metric for chosen in point.metrics.values() for metric in chosen}
        metrics.pop("python", None)  # it asks about no prompts of its own
        applying = [metric for metric in metrics.values() if metric.applies_to(_POINT_TABLE)]
        # Points that differ only in their smaller k have the same prompts.
        scored = [k for p in points if p.prompts.k[-1] == point.prompts.k[-1] for k in p.prompts.k]
        for block in point.prompts.blocks(seed, "sequences", point.world):
            score([block], record, applying, {}, seed)
            for prompts in asked:
                # With classes, a made-up prompt of the full length may turn up as a real one.
                may_recur = point.world.signature.label_classes and prompts.ks[-1] == max(scored)
                is_scored = prompts is block.prompts or may_recur
                yield _table(prompts, scored if is_scored else prompts.ks, seen)
            asked.clear()


def _table(prompts: Sequences, needed: Sequence[int], seen: set[str]) -> pa.Table:
    fresh = {name: i for i, name in enumerate(prompt_names(prompts)) if name not in seen}
    seen.update(fresh)
    x, y = (part[list(fresh.values())] for part in (prompts.x, prompts.y))
    count, length, d = x.shape
    k = np.tile(np.arange(length), count)
    names = pa.array(list(fresh), pa.string()).take(np.repeat(np.arange(count), length))
    return pa.table(
        {
            "prompt": names,
            "k": k,
            **{f"x{i + 1}": x[..., i].ravel() for i in range(d)},
            "y": pa.array(y.ravel(), mask=k == length - 1),
            "needed": np.isin(k, needed).astype(np.int8),
        }
    )
