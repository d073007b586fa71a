"""How near to Bayes `gpt2` gets, beside `fast` and beside the field's usual training of GPT-2.

The runs and the score are those of training.py.
"""

import math
import statistics
from typing import Any

from training import CONTESTS, SEEDS, WORLD, Run, in_turns, median, run, show, workers
from verdicts import finish, report

from dualicl.training.recipe import Training
from dualicl.worlds.base import World

GPT2 = {"recipe": "gpt2"}
#: The largest score of the default `gpt2` in each world, and its CPU time over that of `fast`.
TARGETS = {"tetrahedron": 3, "d = 8": 5, "a prior that neither was tuned on": None}
MOST_TIME = 5
#: GPT-2's own initial weights, and AdamW. docs/performance.md says what else was tried.
USUAL: dict[str, Any] = {"recipe": "paper", "layers": 3, "width": 32, "heads": 4, "steps": 9000}
USUAL |= {"batch_size": 32, "lr": 0.012, "weight_decay": 0.01}
USUAL |= {"schedule": "cosine", "warmup": 0.05, "clip": 1}
FEWEST_STEPS = 25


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


if __name__ == "__main__":
    with workers(__doc__) as pool:
        races = [pool.submit(race, seed) for seed in SEEDS]
        contests = {
            name: [pool.submit(defaults_and_equal_time, CONTESTS[name][0], seed) for seed in SEEDS]
            for name in TARGETS
        }
        usual, *ours = zip(*(future.result() for future in races), strict=True)
        print("tetrahedron, to the score of the usual training")
        show("GPT-2 with AdamW", usual)
        for name, seconds in zip(("gpt2", "fast"), ours, strict=True):
            gain = median(usual, "seconds") / statistics.median(seconds)
            print(f"  {name}: {', '.join(f'{s:.1f} s' for s in seconds)}; {gain:.0f} times sooner")
        for name, limit in TARGETS.items():
            fast, gpt2, brief = zip(*(future.result() for future in contests[name]), strict=True)
            print(name)
            show("fast", fast)
            show("gpt2, for as long", brief)
            show("gpt2", gpt2)
            if limit:
                report("median score of gpt2, %", median(gpt2, "percent"), at_most=limit)
                pairs = zip(gpt2, fast, strict=True)
                spent = statistics.median(slow.seconds / quick.seconds for slow, quick in pairs)
                report("median CPU time, gpt2 / fast", spent, at_most=MOST_TIME)
    finish()
