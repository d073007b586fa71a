"""Tries a GPU: runs its tests, trains in both precisions, and times sharing it and a large step.

Progress goes to stderr, and a Markdown table for docs/clusters.md to stdout.
"""

import argparse
import gc
import multiprocessing
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch

from dualicl.core.draws import Draws
from dualicl.core.errors import JobError
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.metrics.risk import Risk
from dualicl.nn.base import as_tensor
from dualicl.nn.cuda_support import obstacle, usable_gpus
from dualicl.nn.devices import device_name
from dualicl.nn.gpu_locks import SLOTS
from dualicl.nn.memory import is_out_of_memory
from dualicl.nn.network import build_network
from dualicl.nn.predicting import NetworkPredictor
from dualicl.prompts.prior import Prior
from dualicl.training.layout import weights_path
from dualicl.training.long_run import train
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer
from dualicl.worlds.linear_mixture import LinearMixture

ROOT = Path(__file__).resolve().parent.parent
WORLD = LinearMixture(arrangement="tetrahedron", delta=1 / 16)
TEST_SECONDS = 150
#: bfloat16 fails if its gap to Bayes is more than this many times float32's.
MOST_GAP_RATIO = 1.5
WARM_UP_STEPS = 3
#: A third of its default, to keep the check short.
GPT2_STEPS = 1500


class Size(NamedTuple):
    #: What replaces each recipe's defaults.
    fast: dict[str, Any]
    paper: dict[str, Any]
    timed_steps: int
    shared_steps: int
    prompts: int
    compilations: tuple[bool, ...]
    sharers: int


_TINY = {"steps": 6, "layers": 1, "width": 16, "heads": 2, "batch_size": 8}
FULL = Size(
    {},
    {"steps": 100},
    timed_steps=20,
    shared_steps=200,
    prompts=4000,
    compilations=(False, True),
    sharers=SLOTS,
)
TINY = Size(
    _TINY, _TINY, timed_steps=2, shared_steps=2, prompts=64, compilations=(False,), sharers=2
)


def gpu_tests() -> str:
    marks = "gpu and not slow" + ("" if find_spec("transformers") else " and not llm")
    command = [sys.executable, "-m", "pytest", "-q", "-m", marks]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=TEST_SECONDS)
    print(done.stdout, done.stderr)
    summary = done.stdout.strip().rpartition("\n")[2]
    if done.returncode:
        raise JobError(summary)
    return summary


def trained(recipe: Training, device: torch.device, count: int) -> tuple[float, str]:
    """The gap to Bayes, and a summary. It goes through checkpoints and files, as in a study."""
    with TemporaryDirectory() as name:
        started, trainer = time.perf_counter(), Trainer(WORLD, recipe, (0, 0), device)
        train(trainer, Path(name), {}, recipe.recipe)
        seconds = time.perf_counter() - started
        predict = NetworkPredictor(weights_path(Path(name)), device, None)
    prompts, bayes = Prior(world=WORLD, count=count), Engine(WORLD).predict
    gaps = score(prompts.blocks(0, "sequences"), predict, [], {"bayes": bayes})
    risks = score(prompts.blocks(0, "sequences"), bayes, [Risk()], {})
    gap = sum(e.value for e in gaps.values()) / sum(e.value for e in risks.values())
    first, last = (float(part.mean()) for part in (trainer.losses[:5], trainer.losses[-5:]))
    return gap, f"{seconds:.0f} s; loss {first:.3g} → {last:.3g}; {gap:.1%} from Bayes"


def in_both_precisions(recipe: Training, device: torch.device, count: int) -> str:
    """From the same weights, on the same data."""
    (full, of_full), (half, of_half) = (
        trained(recipe.model_copy(update={"precision": precision}), device, count)
        for precision in ("float32", "bfloat16")
    )
    text = f"float32: {of_full}. bfloat16: {of_half}, or {half / full:.2f} times that gap"
    if not half <= MOST_GAP_RATIO * full:
        raise JobError(text)
    return text


def seconds_per_step(step: Callable[[], None], device: torch.device, count: int) -> float:
    def finished(steps: int) -> float:
        for _ in range(steps):
            step()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return time.perf_counter()

    started = finished(WARM_UP_STEPS)
    return (finished(count) - started) / count


def small_step(recipe: Training, device: torch.device, count: int, together: Any = None) -> float:
    trainer = Trainer(WORLD, recipe, (0, 0), device)
    trainer.advance()
    if together:
        together.wait()
    return seconds_per_step(trainer.advance, device, count)


def shared(recipe: Training, device: torch.device, count: int, sharers: int) -> str:
    """Each training is a process, as in a sweep."""
    alone, spawning = small_step(recipe, device, count), multiprocessing.get_context("spawn")
    with spawning.Manager() as manager, ProcessPoolExecutor(sharers, spawning) as pool:
        together = manager.Barrier(sharers, timeout=60)
        each = [pool.submit(small_step, recipe, device, count, together) for _ in range(sharers)]
        seconds = max(future.result() for future in each)
    gain = sharers * alone / seconds
    return f"{1000 * seconds:.1f} ms, and {1000 * alone:.1f} alone: {gain:.1f} times the throughput"


def plain_step(recipe: Training, device: torch.device) -> Callable[[], None]:
    """The same network in the loop that one would first write, with torch's defaults."""
    network = build_network(recipe.architecture(WORLD.signature)).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), recipe.lr, weight_decay=recipe.weight_decay)
    draws = Draws(0)

    def step() -> None:
        sample = WORLD.sample(draws, recipe.batch_size, recipe.context)
        x, y = as_tensor(sample.x, device), as_tensor(sample.y, device)
        loss = torch.nn.functional.mse_loss(network(x, y), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()

    return step


def checks(size: Size, device: torch.device) -> Iterator[tuple[str, Callable[[], str]]]:
    fast, paper = Training(recipe="fast", **size.fast), Training(recipe="paper", **size.paper)
    gpt2, baseline = Training(recipe="gpt2", **{"steps": GPT2_STEPS} | size.fast), None

    def plain() -> str:
        nonlocal baseline
        try:
            baseline = seconds_per_step(plain_step(paper, device), device, size.timed_steps)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            return "does not fit in memory"
        return f"{1000 * baseline:.1f} ms"

    def ours(compiled: bool) -> str:
        trainer = Trainer(WORLD, paper.model_copy(update={"compile": compiled}), (0, 0), device)
        seconds, passes = (
            seconds_per_step(trainer.advance, device, size.timed_steps),
            trainer.passes,
        )
        if compiled and passes.compiled is None:
            raise JobError("torch.compile failed")
        gain = f", {baseline / seconds:.1f} times as fast" if baseline else ""
        at_once = min(passes.micro_batch, paper.batch_size)
        return f"{1000 * seconds:.1f} ms{gain}; {passes.precision}, {at_once} sequences a pass"

    def named(recipe: Training) -> str:
        return f"`{recipe.recipe}`, {recipe.layers} × {recipe.width}, {recipe.steps:,} steps"

    if device.type == "cuda":
        yield "`pytest -m gpu`", gpu_tests
    yield named(fast), partial(in_both_precisions, fast, device, size.prompts)
    yield named(gpt2), partial(in_both_precisions, gpt2, device, size.prompts)
    yield named(paper), lambda: trained(paper, device, size.prompts)[1]
    sharing = partial(shared, fast, device, size.shared_steps, size.sharers)
    yield f"A step of `fast`, {size.sharers} trainings at once", sharing
    yield "A step of `paper`, plain float32 loop", plain
    for compiled in size.compilations:
        yield f"A step of `paper`, ours{', compiled' * compiled}", partial(ours, compiled)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="try this script itself, on the CPU")
    tiny = parser.parse_args(arguments).tiny
    if not tiny and not usable_gpus():
        print(f"gpu-check: nothing was run, as {obstacle() or 'torch finds no CUDA GPU here'}.")
        return 0
    device = torch.device("cpu") if tiny else torch.device("cuda", usable_gpus()[0])
    if not tiny:
        torch.cuda.set_device(device)
    rows, failed, started = [], False, time.perf_counter()
    with redirect_stdout(sys.stderr):
        for name, check in checks(TINY if tiny else FULL, device):
            print(f"gpu-check: {name}", flush=True)
            try:
                result = check()
            except Exception as error:  # the other rows are still worth having
                traceback.print_exc()
                result, failed = "FAILED: " + str(error).strip().partition("\n")[0], True
            rows.append(f"| {name} | {result} |")
            print(f"{rows[-1]} at {time.perf_counter() - started:.0f} s", flush=True)
            gc.collect()
            torch.cuda.empty_cache()
    seconds = time.perf_counter() - started
    print(f"On {device_name(device)}, with torch {torch.__version__}, in {seconds:.0f} s:\n")
    print("| Check | Result |", "|---|---|", *rows, sep="\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
