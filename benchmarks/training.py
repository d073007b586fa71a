"""How near to Bayes pretraining gets in a few CPU-minutes, beside Hugging Face's GPT-2.

Every run learns from noisy labels on one thread. The score is the gap to Bayes over the Bayes
risk, both averaged over k = 0..31, on prompts from the prior (tetrahedron, δ = 1/16).
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import torch
from torch import Tensor, nn
from verdicts import finish, report

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.evaluation.scoring import score
from dualicl.inference.linear_mixture import Engine
from dualicl.metrics.risk import Risk
from dualicl.nn.predicting import as_tensor
from dualicl.prompts.prior import Prior
from dualicl.training.batches import Batches
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer
from dualicl.worlds.linear_mixture import LinearMixture

CPU = torch.device("cpu")
WORLD = LinearMixture(arrangement="tetrahedron", delta=1 / 16)
SEEDS = (0, 1, 2)
LONG_RUN = {"steps": 7000, "batch_size": 192, "lr": 0.015}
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


def percent_gap(network: nn.Module) -> float:
    def predict(prompts: Sequences) -> Iterator[Prediction]:
        x, y = (as_tensor(part, CPU).split(200) for part in (prompts.x, prompts.y))
        with torch.no_grad():
            outputs = torch.cat([network(*batch) for batch in zip(x, y, strict=True)]).double()
        return (PointPrediction(outputs[:, k].numpy()) for k in prompts.ks)

    prompts, bayes = Prior(world=WORLD, count=10_000), Engine(WORLD).predict
    gaps = score(prompts.blocks(0, "sequences"), predict, [], {"bayes": bayes})
    risks = score(prompts.blocks(0, "sequences"), bayes, [Risk()], {})
    return 100 * sum(e.value for e in gaps.values()) / sum(e.value for e in risks.values())


def train_ours(keys: dict[str, Any], seed: int) -> tuple[float, float]:
    """The score, and the CPU-seconds of training."""
    started = time.process_time()
    trainer = Trainer(WORLD, Training(**keys), (0, seed), CPU)
    while trainer.step < trainer.recipe.steps:
        trainer.advance()
    seconds = time.process_time() - started
    return percent_gap(trainer.network), seconds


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
    return percent_gap(network)


def one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def summarise(name: str, runs: list[tuple[float, float]], limit: float, seconds: float) -> float:
    print(f"{name}: " + ", ".join(f"{gap:.2f}% in {spent:.0f} s" for gap, spent in runs))
    median = statistics.median(gap for gap, _ in runs)
    report("median score, %", median, at_most=limit)
    report("slowest seed, CPU-seconds", max(spent for _, spent in runs), at_most=seconds)
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="runs at a time, a thread each")
    workers = parser.parse_args().workers
    with ProcessPoolExecutor(workers, get_context("spawn"), initializer=one_thread) as pool:
        long_runs = pool.map(train_ours, [LONG_RUN] * len(SEEDS), SEEDS)
        summarise("fast, defaults", list(pool.map(train_ours, [{}] * len(SEEDS), SEEDS)), 6, 90)
        runs = list(long_runs)
        ours = summarise(f"fast, {LONG_RUN}", runs, 2, 300)

        seconds = max(spent for _, spent in runs)
        trial_seconds = [seconds * TRIAL_SHARE] * len(BASELINE_RATES)
        trials = dict(
            zip(
                BASELINE_RATES, pool.map(train_baseline, BASELINE_RATES, trial_seconds), strict=True
            )
        )
        print(
            "GPT-2 trials: "
            + ", ".join(f"{gap:.0f}% at lr {rate:g}" for rate, gap in trials.items())
        )
        # The best rate for a short run can be too high for a long one, so the two best both run.
        rates = sorted(trials, key=trials.__getitem__)[:2]
        finals = dict(zip(rates, pool.map(train_baseline, rates, [seconds] * 2), strict=True))
    print(
        f"GPT-2 in {seconds:.0f} s: "
        + ", ".join(f"{g:.1f}% at lr {r:g}" for r, g in finals.items())
    )
    report("GPT-2's score / ours", min(finals.values()) / ours, at_least=20)
    finish()


if __name__ == "__main__":
    main()
