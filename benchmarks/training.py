"""How near to Bayes `fast` gets, beside `fast_v1` and Hugging Face's GPT-2 at equal CPU time.

Every run learns from noisy labels on one thread. The score is the gap to Bayes over the Bayes
risk, both averaged over k, on prompts from the prior.
"""

import argparse
import statistics
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from verdicts import finish, report

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.metrics.risk import Risk
from dualicl.nn.predicting import as_tensor
from dualicl.predictors.bayes import Bayes
from dualicl.prompts.prior import Prior
from dualicl.training.batches import Batches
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
BASELINE_RATES = (1e-3, 3e-3, 1e-2, 3e-2)
#: Each rate is tried for this share of the time, which is not charged to the baseline.
TRIAL_SHARE = 1 / 6


class HuggingFaceGpt2(nn.Module):
    """The field's usual small model: 3 layers of width 64 on interleaved tokens."""

    def __init__(self) -> None:
        from transformers import GPT2Config, GPT2Model

        super().__init__()
        sizes = {"n_embd": 64, "n_layer": 3, "n_head": 2, "n_positions": 64, "vocab_size": 1}
        unused = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0, "use_cache": False}
        self.backbone = GPT2Model(GPT2Config(**sizes, **unused, bos_token_id=0, eos_token_id=0))
        self.read_in, self.read_out = nn.Linear(WORLD.d, 64), nn.Linear(64, 1)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        tokens = torch.stack([x, nn.functional.pad(y[..., None], (0, WORLD.d - 1))], dim=2)
        states = self.backbone(inputs_embeds=self.read_in(tokens.flatten(1, 2))).last_hidden_state
        return self.read_out(states[:, ::2])[..., 0]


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


def trained(world: World, keys: dict[str, Any], seed: int) -> tuple[Trainer, float]:
    """With the CPU-seconds that it took."""
    recipe = Training.model_validate(keys, context=Context(world=world))
    trainer, started = Trainer(world, recipe, (0, seed), CPU), time.process_time()
    while trainer.step < recipe.steps:
        trainer.advance()
    return trainer, time.process_time() - started


def run(world: World, keys: dict[str, Any], seed: int) -> Run:
    trainer, seconds = trained(world, keys, seed)
    recipe = trainer.recipe
    sequences = sum(map(recipe.batch_at, range(recipe.steps)))
    return Run(*gap_and_percent(trainer.network, world, recipe.context), seconds, sequences)


def contest(world: World, seed: int) -> tuple[Run, Run]:
    """`fast` with its defaults, and then `fast_v1` for as long."""
    new = run(world, {}, seed)
    per_step = trained(world, {"recipe": "fast_v1", "steps": TIMING_STEPS}, seed)[1] / TIMING_STEPS
    steps = round(HEAD_START * new.seconds / per_step)
    return new, run(world, {"recipe": "fast_v1", "steps": steps}, seed)


def train_baseline(rate: float, seconds: float) -> float:
    """AdamW with a warm-up and a linear decay that ends when the time does."""
    torch.manual_seed(0)
    network, batches = HuggingFaceGpt2(), Batches(WORLD, Training(), (0, 0), CPU)
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=1e-5, fused=True)
    started, step = time.process_time(), 0
    while (spent := (time.process_time() - started) / seconds) < 1:
        optimizer.param_groups[0]["lr"] = rate * min(spent / 0.02, 1 - spent)
        x, y, _ = batches.draw(step, 32)
        nn.functional.mse_loss(network(x, y), y).backward()
        optimizer.step()
        optimizer.zero_grad()
        step += 1
    return gap_and_percent(network, WORLD)[1]


def one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def median(runs: Iterable[Run], field: str) -> float:
    return statistics.median(getattr(each, field) for each in runs)


def against_fast_v1(pool: Executor) -> list[Run]:
    """It returns the runs of `fast` on the tetrahedron."""
    started = {
        name: [pool.submit(contest, world, seed) for seed in SEEDS]
        for name, (world, _) in CONTESTS.items()
    }
    for name, (_, limit) in CONTESTS.items():
        new, old = zip(*(future.result() for future in started[name]), strict=True)
        print(name, f"fast: {', '.join(map(str, new))}", sep="\n  ")
        print(f"  fast_v1: {', '.join(map(str, old))}")
        report("median gap, fast / fast_v1", median(new, "gap") / median(old, "gap"), at_most=limit)
        spent = median(new, "seconds") / median(old, "seconds")
        report("median CPU time, fast / fast_v1", spent, at_most=1.1)
    return [future.result()[0] for future in started["tetrahedron"]]


def against_timaeus(pool: Executor) -> None:
    runs = list(pool.map(partial(run, TIMAEUS, {"context": 8}), SEEDS))
    print("d = 4, context 8: " + ", ".join(f"{r.gap:.3f} in {r.seconds:.0f} s" for r in runs))
    report("median gap to ridge", median(runs, "gap"), at_most=0.090)
    report("sequences, millions", median(runs, "sequences") / 1e6, at_most=4)


def against_gpt2(pool: Executor, ours: list[Run]) -> None:
    seconds = max(each.seconds for each in ours)
    tried = pool.map(partial(train_baseline, seconds=seconds * TRIAL_SHARE), BASELINE_RATES)
    trials = dict(zip(BASELINE_RATES, tried, strict=True))
    print("GPT-2 trials: " + ", ".join(f"{gap:.0f}% at lr {r:g}" for r, gap in trials.items()))
    # The best rate for a short run can be too high for a long one, so the two best both run.
    rates = sorted(trials, key=trials.__getitem__)[:2]
    finals = dict(zip(rates, pool.map(train_baseline, rates, [seconds] * 2), strict=True))
    scores = ", ".join(f"{gap:.1f}% at lr {rate:g}" for rate, gap in finals.items())
    print(f"GPT-2 in {seconds:.0f} s: {scores}")
    report("our median score, %", median(ours, "percent"), at_most=2)
    report("GPT-2's score / ours", min(finals.values()) / median(ours, "percent"), at_least=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="runs at a time, a thread each")
    workers = parser.parse_args().workers
    with ProcessPoolExecutor(workers, get_context("spawn"), initializer=one_thread) as pool:
        ours = against_fast_v1(pool)
        against_timaeus(pool)
        against_gpt2(pool, ours)
    finish()


if __name__ == "__main__":
    main()
