"""How many prompts or seeds would decide a comparison, if its margin stays as it was measured."""

import math

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BatchDeviations, Noise, VarianceComponents

#: The chance that the advised run is still inconclusive.
MISS = 0.2
MAX_SEEDS = 1000


def what_would_decide(margin: Estimate, tail: float) -> str:
    """A sentence, without its full stop."""
    is_tie = abs(margin.value) < margin.stderr
    room = max(abs(margin.value), margin.stderr)
    noise = margin.noise
    have = max(
        (int(s.seeds.freedom) + 1 for s in noise.streams.values() if len(s.seeds.sizes)), default=0
    )

    def needed(more_prompts: float, seeds: int) -> float:
        grown = _grown(noise, more_prompts, seeds / have if have else 1)
        return grown.half_width(tail) + grown.half_width(MISS)

    # The seeds get half of the variance that there is room for, and the prompts the rest.
    seeds = have
    while have and seeds < MAX_SEEDS and needed(math.inf, seeds) > room / math.sqrt(2):
        seeds += 1 + seeds // 10
    factor = 1.0
    while factor < 1e9 and needed(factor, seeds) > room:
        factor *= 1.1
    wanted = []
    if factor > 1:  # in text, n is the product of `count`, the seeds and the tasks
        times = f"{factor:.1f} times" if factor < 10 else f"{_rounded(factor):,} times"
        total = f" ({_rounded(factor * margin.n):,} in all)" if margin.n else ""
        wanted += [f"{times} the prompts{total}"]
    if seeds > have:
        wanted += [f"{seeds} seeds"]
    if is_tie:
        return f"This may be a tie: deciding it would take at least {' and '.join(wanted)}"
    return f"About {' and '.join(wanted)} would decide it"


def _grown(noise: Noise, prompts: float, seeds: float) -> Noise:
    """The noise that so many times the prompts and seeds would leave."""

    def with_more_seeds(deviations: BatchDeviations) -> BatchDeviations:
        return BatchDeviations(
            deviations.sizes / math.sqrt(seeds), (deviations.freedom + 1) * seeds - 1
        )

    shrink = 1 / math.sqrt(prompts)
    streams = {
        name: VarianceComponents(
            s.prompts.times(shrink), with_more_seeds(s.seeds), with_more_seeds(s.overlap)
        )
        for name, s in noise.streams.items()
    }
    return Noise(streams, noise.unpaired * shrink, noise.unseen / prompts)


def _rounded(count: float) -> int:
    """Up, to two digits."""
    unit = 10 ** max(0, math.floor(math.log10(count)) - 1)
    return math.ceil(count / unit) * unit
