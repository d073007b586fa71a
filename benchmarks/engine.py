"""Times the Bayes engine beside a plain NumPy loop, in one run and on one thread.

Both sides draw their prompts, predict and square the error. Each time is the median of a few
rounds, in which the two sides take turns.
"""

import contextlib
import io
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import plain_loop
from threadpoolctl import threadpool_limits
from verdicts import finish, report

from dualicl import store
from dualicl.evaluation.scoring import score
from dualicl.inference.linear_mixture import Engine
from dualicl.metrics.risk import Risk
from dualicl.pipeline import execution
from dualicl.pipeline.run import Run
from dualicl.plan.experiment import Point
from dualicl.plan.study import read_study

ROUNDS = 5
LOOP_PROMPTS = 20
TETRAHEDRON = {
    "world": {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": 1 / 16},
    "prompts": {"kind": "fixed_task", "blend": {1: 2, 2: 1, 3: 0.2}, "k": {"to": 127}},
}
EARLY_ASCENT = {
    "world": {"kind": "linear_mixture", "arrangement": "early_ascent", "d": 1}
    | {"sigma_mu": 0.05, "sigma_w": 0.05, "sigma_y": 2},
    "prompts": {"kind": "fixed_task", "mu_group": 1, "w_group": 2, "count": 10_000}
    | {"k": {"to": 2**17, "spacing": "doubling"}},
    "sweep": {"world.d": [1, 2, 3, 5, 8]},
}
Experiment = dict[str, Any]


def changed(experiment: Experiment, **prompts: Any) -> Experiment:
    return experiment | {"prompts": experiment["prompts"] | prompts}


def write_study(folder: Path, experiment: Experiment) -> Path:
    bare = experiment | {"diagnosis": False, "figures": {}, "claims": {}}
    (folder / "study.yaml").write_text(json.dumps({"experiments": {"bench": bare}}))
    return folder / "study.yaml"


def points(experiment: Experiment) -> list[Point]:
    with tempfile.TemporaryDirectory() as folder:
        return read_study(write_study(Path(folder), experiment)).experiments["bench"].points


def loop_seconds(experiment: Experiment) -> float:
    """Per prompt, summed over the sweep."""
    cases: list[Any] = points(experiment)
    started = time.perf_counter()
    for point in cases:
        plain_loop.squared_errors(point.world, point.prompts, LOOP_PROMPTS, seed=0)
    return (time.perf_counter() - started) / LOOP_PROMPTS


def engine_risks(point: Any) -> Any:
    return score(point.prompts.blocks(0, point.form), Engine(point.world).predict, [Risk()], {})


def engine_seconds(experiment: Experiment) -> float:
    cases = points(experiment)
    started = time.perf_counter()
    for point in cases:
        engine_risks(point)
    return (time.perf_counter() - started) / cases[0].prompts.count


def pipeline_seconds(experiment: Experiment) -> float:
    """Every job from prompts to report, through Parquet files, without their start-up."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run = Run.from_command_line([write_study(Path(folder), experiment)], {})
        run.start()
        jobs = run.pending()
        with contextlib.redirect_stdout(io.StringIO()):
            for planned in jobs:
                execution.run(planned.folder)
        seconds = sum(store.read_json(done.folder / store.RECORD)["seconds"] for done in jobs)
    return seconds / points(experiment)[0].prompts.count


def medians(*timers: Callable[[], float]) -> list[float]:
    rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def check_that_both_compute_the_same() -> None:
    point: Any = points(changed(TETRAHEDRON, k=[0, 3, 20]))[0]
    errors = plain_loop.squared_errors(point.world, point.prompts, 3000, seed=0)
    for ours, theirs in zip(engine_risks(point).values(), errors.T, strict=True):
        if abs(ours.value - theirs.mean()) > 5 * np.hypot(ours.stderr, theirs.std() / 3000**0.5):
            raise SystemExit("the engine and the plain loop disagree")


def main() -> None:
    check_that_both_compute_the_same()
    loop, engine = medians(partial(loop_seconds, TETRAHEDRON), partial(engine_seconds, TETRAHEDRON))
    print(f"Tetrahedron, per prompt: loop {loop * 1e3:.2f} ms, engine {engine * 1e6:.1f} µs")
    report("loop / engine", loop / engine, at_least=150)

    timers = (loop_seconds, engine_seconds, pipeline_seconds)
    loop, engine, pipeline = medians(*(partial(timer, EARLY_ASCENT) for timer in timers))
    print(
        f"Early-ascent grid, five dimensions, per prompt: loop {loop * 1e3:.1f} ms, "
        f"engine {engine * 1e6:.1f} µs, pipeline {pipeline * 1e6:.1f} µs"
    )
    report("loop / engine", loop / engine, at_least=1000)
    report("loop / pipeline", loop / pipeline, at_least=500)

    print("Scaling of the pipeline")
    short, long = (changed(EARLY_ASCENT, k=[k], count=100_000) for k in (1000, 1_000_000))
    short_time, long_time = medians(
        partial(pipeline_seconds, short), partial(pipeline_seconds, long)
    )
    report("k = 1,000,000 / k = 1,000", long_time / short_time, at_most=2)
    few = EARLY_ASCENT | {"sweep": {"world.d": [3]}}
    many = changed(few, count=100_000)
    few_time, many_time = medians(partial(pipeline_seconds, few), partial(pipeline_seconds, many))
    report("100,000 prompts / 10,000", 10 * many_time / few_time, at_most=11)
    finish()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
