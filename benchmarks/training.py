"""How near to Bayes `fast` gets, beside `fast_v1` at equal CPU time.

Every run learns from noisy labels on one thread. The score is the gap to Bayes over the Bayes
risk, both averaged over k, on prompts from the prior.
"""

import argparse
import statistics
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from verdicts import finish, report

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.metrics.risk import Risk
from dualicl.nn.base import as_tensor
from dualicl.predictors.bayes import Bayes
from dualicl.prompts.prior import Prior
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer
from dualicl.worlds.base import World
from dualicl.worlds.linear_functions import LinearFunctions
from dualicl.worlds.linear_mixture import LinearMixture

CPU = torch.device("cpu")
WORLD = LinearMixture(arrangement="tetrahedron", delta=1 / 16)
SEEDS = (0, 1, 2)
#: Each world, and the largest share of `fast_v1`'s gap that `fast` may leave in it.
CONTESTS = {
    "tetrahedron": (WORLD, 0.8),
    "d = 8": (LinearMixture(arrangement="basis", d=8, delta=1 / 16), 0.5),
    "d = 32": (LinearMixture(arrangement="basis", d=32, delta=1 / 16), 0.5),
    "a prior that neither was tuned on": (
        LinearMixture(
            mu=np.random.default_rng(1).normal(size=(5, 6)),
            w=np.random.default_rng(2).normal(size=(5, 6)),
            weights=[0.4, 0.3, 0.15, 0.1, 0.05],
            sigma_mu=0.7,
            sigma_w=0.4,
            sigma_x=1.5,
            sigma_y=2,
        ),
        1.0,
    ),
}
#: The setting of github.com/timaeus-research/icl, whose model ends 0.090 from ridge.
TIMAEUS = LinearFunctions(d=4, sigma_y=0.125**0.5)
#: `fast_v1` is timed on a run this long, and gets a little more time than `fast` took.
TIMING_STEPS, HEAD_START = 150, 1.05
TURNS = 50


class Run(NamedTuple):
    gap: float
    percent: float
    seconds: float
    sequences: int

    def __str__(self) -> str:
        return f"{self.percent:.2f}% in {self.seconds:.0f} s"


def gap_and_percent(network: nn.Module, world: World, context: int = 32) -> tuple[float, float]:
    def predict(prompts: Sequences) -> Iterator[Prediction]:
        x, y = (as_tensor(part, CPU).split(200) for part in (prompts.x, prompts.y))
        with torch.no_grad():
            outputs = torch.cat([network(*batch) for batch in zip(x, y, strict=True)]).double()
        return (PointPrediction(outputs[:, k].numpy()) for k in prompts.ks)

    prompts = Prior(world=world, count=5000, k=range(context))
    bayes = Bayes(world=world).build(Setup())
    gaps = score(prompts.blocks(0, "sequences"), predict, [], {"bayes": bayes})
    risks = score(prompts.blocks(0, "sequences"), bayes, [Risk()], {})
    gap, risk = (statistics.mean(e.value for e in each.values()) for each in (gaps, risks))
    return gap, 100 * gap / risk


def in_turns(world: World, rivals: Iterable[dict[str, Any]], seed: int) -> Iterator[Run]:
    """The trainings take turns, so that a change in the machine's speed affects them alike."""
    recipes = (Training.model_validate(keys, context=Context(world=world)) for keys in rivals)
    spent = {Trainer(world, recipe, (0, seed), CPU): 0.0 for recipe in recipes}
    for turn, trainer in product(range(1, TURNS + 1), spent):
        started = time.process_time()
        while trainer.step < trainer.recipe.steps * turn / TURNS:
            trainer.advance()
        spent[trainer] += time.process_time() - started
    for trainer, seconds in spent.items():
        recipe = trainer.recipe
        sequences = sum(map(recipe.batch_at, range(recipe.steps)))
        yield Run(*gap_and_percent(trainer.network, world, recipe.context), seconds, sequences)


def run(world: World, keys: dict[str, Any], seed: int) -> Run:
    return next(in_turns(world, [keys], seed))


def contest(world: World, seed: int) -> tuple[Run, Run]:
    """`fast` with its defaults, and then `fast_v1` for as long."""
    new = run(world, {}, seed)
    per_step = run(world, {"recipe": "fast_v1", "steps": TIMING_STEPS}, seed).seconds / TIMING_STEPS
    steps = round(HEAD_START * new.seconds / per_step)
    return new, run(world, {"recipe": "fast_v1", "steps": steps}, seed)


def one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def median(runs: Iterable[Run], field: str) -> float:
    return statistics.median(getattr(each, field) for each in runs)


def show(name: str, runs: Iterable[Run]) -> None:
    print(f"  {name}: {', '.join(map(str, runs))}")


def against_fast_v1(pool: Executor) -> None:
    started = {
        name: [pool.submit(contest, world, seed) for seed in SEEDS]
        for name, (world, _) in CONTESTS.items()
    }
    for name, (_, limit) in CONTESTS.items():
        new, old = zip(*(future.result() for future in started[name]), strict=True)
        print(name)
        show("fast", new)
        show("fast_v1", old)
        report("median gap, fast / fast_v1", median(new, "gap") / median(old, "gap"), at_most=limit)
        spent = median(new, "seconds") / median(old, "seconds")
        report("median CPU time, fast / fast_v1", spent, at_most=1.1)


def against_timaeus(pool: Executor) -> None:
    runs = list(pool.map(partial(run, TIMAEUS, {"context": 8}), SEEDS))
    print("d = 4, context 8: " + ", ".join(f"{r.gap:.3f} in {r.seconds:.0f} s" for r in runs))
    report("median gap to ridge", median(runs, "gap"), at_most=0.090)
    report("sequences, millions", median(runs, "sequences") / 1e6, at_most=4)


def workers(description: str | None) -> Executor:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--workers", type=int, default=2, help="runs at a time, a thread each")
    return ProcessPoolExecutor(parser.parse_args().workers, get_context("spawn"), one_thread)


if __name__ == "__main__":
    with workers(__doc__) as pool:
        against_fast_v1(pool)
        against_timaeus(pool)
    finish()
