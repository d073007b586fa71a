"""What `batches` and a repeated `audit` cost, beside the model's own work, on one thread."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from verdicts import finish, report

import dualicl
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer

WORLD = {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": 1 / 16}
PROMPTS, LENGTH, ROUNDS = 2000, 32, 15


class Gru(nn.Module):
    def __init__(self, d: int = 3, width: int = 64) -> None:
        super().__init__()
        self.gru, self.head = nn.GRU(2 * d + 1, width, batch_first=True), nn.Linear(width, d)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        earlier = nn.functional.pad(torch.cat([x, y[..., None]], -1), (0, 0, 1, -1))
        return (self.head(self.gru(torch.cat([x, earlier], -1))[0]) * x).sum(-1)


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def ratio(ours: Callable[[], object], base: Callable[[], object]) -> float:
    """The median over rounds in which the two take turns, after one that is not counted."""
    return statistics.median([seconds(ours) / seconds(base) for _ in range(ROUNDS + 1)][1:])


def of_batches() -> None:
    recipe = Training()
    trainer = Trainer(dualicl.LinearMixture(**WORLD), recipe, (0, 0), torch.device("cpu"))
    trainer.step = recipe.steps // 2  # where the batch has its full size
    stream = iter(dualicl.batches(WORLD, recipe.batch_size, recipe.context))
    report(
        "a batch, % of a fast step", 100 * ratio(partial(next, stream), trainer.advance), at_most=5
    )


def of_audit(name: str, module: nn.Module) -> None:
    x, y = next(iter(dualicl.batches(WORLD, PROMPTS, LENGTH)))

    @torch.no_grad()
    def forward(size: int) -> None:
        for batch in zip(x.split(size), y.split(size), strict=True):
            module(*batch)

    def audit() -> object:
        found = dualicl.audit(module, WORLD)
        return found.gap, found.verdicts

    sizes = (50, 100, 200, 500, PROMPTS)
    best = min(sizes, key=lambda size: min(seconds(partial(forward, size)) for _ in range(3)))
    report(f"audit / forward passes, {name}", ratio(audit, partial(forward, best)), at_most=1.5)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("The Python API")
    of_batches()
    for recipe in ("fast", "gpt2"):
        of_audit(recipe, dualicl.train(WORLD, recipe=recipe, steps=30).network)
    of_audit("a GRU", Gru())
    finish()
