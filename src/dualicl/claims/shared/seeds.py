"""What seeds add to the error of a comparison (docs/claims.md)."""

import math
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BatchDeviations

#: A comparison whose variance is this many times the mean of its peers' is not pooled with them.
UNLIKE = 9
#: What a peer's degrees of freedom count for. Peers share their seeds, and often a training.
PEER_FREEDOM = 0.5


def needs_seeds(margin: Estimate) -> bool:
    """Whether it sets trainings against each other, and the spread of one of them is unknown."""
    trained = {run.name: run.seeds for run in margin.runs if run.seeds}
    return len(trained) > 1 and min(trained.values()) == 1


class SeedPool:
    """The seeds' variance in a claim's comparisons, relative to the size of what they compare.

    Peers make the same comparison for other trainings. A variance is only ever raised to theirs.
    """

    def __init__(self) -> None:
        self._seen: dict[object, dict[object, tuple[float, float]]] = defaultdict(dict)

    def pooled(self, margin: Estimate, size: float) -> Estimate:
        """It is remembered too, so only a second round of calls sees every peer."""
        streams = margin.noise.streams
        seeded = {name: part.seeds for name, part in streams.items() if len(part.seeds.sizes)}
        if not (size and seeded and margin.runs and all(run.seeds > 1 for run in margin.runs)):
            return margin
        own = (sum(math.sqrt(deviations.variance) for deviations in seeded.values()) / size) ** 2
        freedom = min(deviations.freedom for deviations in seeded.values())
        peers = self._seen[frozenset(run.reading for run in margin.runs)]
        trainings = frozenset(run.name for run in margin.runs)
        peers[trainings] = max((own, freedom), peers.get(trainings, (0.0, 0.0)))
        others = [entry for key, entry in peers.items() if key != trainings]
        if not others or not 0 < own <= UNLIKE * fmean(variance for variance, _ in others):
            return margin
        factor = math.sqrt(max(1, fmean(variance for variance, _ in peers.values()) / own))
        freedom += PEER_FREEDOM * sum(more for _, more in others)
        raised = {
            name: streams[name]._replace(seeds=BatchDeviations(factor * deviations.sizes, freedom))
            for name, deviations in seeded.items()
        }
        noise = margin.noise._replace(streams={**streams, **raised})
        return replace(margin, stderr=noise.half_width(), pieces=noise)
