"""How near to Bayes `fast` and `gpt2` get, and how soon, beside the usual training of GPT-2.

Every run learns from noisy labels on one thread. The score is the gap to Bayes over the Bayes
risk, both averaged over k, on prompts from the prior.
"""

import argparse
import math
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
GPT2 = {"recipe": "gpt2"}
#: Each world, and the largest scores of `fast` and of `gpt2` in it.
CONTESTS = {
    "tetrahedron": (WORLD, 2, 3),
    "d = 8": (LinearMixture(arrangement="basis", d=8, delta=1 / 16), 5, 5),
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
        10,
        10,
    ),
}
#: The CPU time of `gpt2` over that of `fast`.
MOST_TIME = 5
#: GPT-2's own initial weights, and AdamW. docs/performance.md says what else was tried.
USUAL: dict[str, Any] = {"recipe": "paper", "layers": 3, "width": 32, "heads": 4, "steps": 9000}
USUAL |= {"batch_size": 32, "lr": 0.012, "weight_decay": 0.01}
USUAL |= {"schedule": "cosine", "warmup": 0.05, "clip": 1}
FEWEST_STEPS = 25
#: The setting of github.com/timaeus-research/icl, whose model ends 0.090 from ridge.
TIMAEUS = LinearFunctions(d=4, sigma_y=0.125**0.5)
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


def defaults_and_equal_time(world: World, seed: int) -> tuple[Run, Run, Run]:
    fast, gpt2 = in_turns(world, [{}, GPT2], seed)
    steps = round(Training(**GPT2).steps * fast.seconds / gpt2.seconds)
    return fast, gpt2, run(world, GPT2 | {"steps": steps}, seed)


def seconds_to_reach(percent: float, keys: dict[str, Any], seed: int) -> float:
    """Between whole runs that double in length, as a power law. Snapshots would overstate it."""
    steps, before = FEWEST_STEPS, None
    while (after := run(WORLD, keys | {"steps": steps}, seed)).percent > percent:
        steps, before = 2 * steps, after
    if before is None:
        return after.seconds
    share = math.log(before.percent / percent) / math.log(before.percent / after.percent)
    return before.seconds * (after.seconds / before.seconds) ** share


def race(seed: int) -> tuple[Run, float, float]:
    usual = run(WORLD, USUAL, seed)
    gpt2, fast = (seconds_to_reach(usual.percent, keys, seed) for keys in (GPT2, {}))
    return usual, gpt2, fast


def one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def median(runs: Iterable[Run], field: str) -> float:
    return statistics.median(getattr(each, field) for each in runs)


def show(name: str, runs: Iterable[Run]) -> None:
    print(f"  {name}: {', '.join(map(str, runs))}")


def against_each_other(pool: Executor) -> None:
    started = {
        name: [pool.submit(defaults_and_equal_time, world, seed) for seed in SEEDS]
        for name, (world, *_) in CONTESTS.items()
    }
    for name, (_, *limits) in CONTESTS.items():
        fast, gpt2, brief = zip(*(future.result() for future in started[name]), strict=True)
        print(name)
        for recipe, runs, limit in zip(("fast", "gpt2"), (fast, gpt2), limits, strict=True):
            show(recipe, runs)
            report(f"median score of {recipe}, %", median(runs, "percent"), at_most=limit)
        show("gpt2, in the time of fast", brief)
        ratios = (slow.seconds / quick.seconds for slow, quick in zip(gpt2, fast, strict=True))
        report("median CPU time, gpt2 / fast", statistics.median(ratios), at_most=MOST_TIME)


def against_the_usual(pool: Executor) -> None:
    usual, *ours = zip(*pool.map(race, SEEDS), strict=True)
    print("tetrahedron, to the score of the usual training")
    show("GPT-2 with AdamW", usual)
    for name, seconds in zip(("gpt2", "fast"), ours, strict=True):
        gain = median(usual, "seconds") / statistics.median(seconds)
        print(f"  {name}: {', '.join(f'{s:.1f} s' for s in seconds)}; {gain:.0f} times sooner")


def against_timaeus(pool: Executor) -> None:
    runs = list(pool.map(partial(run, TIMAEUS, {"context": 8}), SEEDS))
    print("d = 4, context 8: " + ", ".join(f"{r.gap:.3f} in {r.seconds:.0f} s" for r in runs))
    report("median gap to ridge", median(runs, "gap"), at_most=0.090)
    report("sequences, millions", median(runs, "sequences") / 1e6, at_most=4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="runs at a time, a thread each")
    with ProcessPoolExecutor(parser.parse_args().workers, get_context("spawn"), one_thread) as pool:
        against_each_other(pool)
        against_the_usual(pool)
        against_timaeus(pool)
    finish()
