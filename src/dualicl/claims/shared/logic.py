"""Three-valued logic over noisy comparisons.

A comparison is decided when its margin exceeds z standard errors, with z set by Bonferroni's
inequality over all of a claim's comparisons. A margin is an `Estimate`, and so has its error.
"""

import math
from collections.abc import Iterable
from enum import IntEnum
from statistics import NormalDist
from typing import NamedTuple

from dualicl.claims.shared.quantity import Measured
from dualicl.core.estimate import Estimate
from dualicl.results.selection import describe

#: The chance that Monte Carlo error decides any comparison of one claim the wrong way.
ERROR_PER_CLAIM = 0.01
#: Two numbers that differ by less than this share are equal.
ROUNDING = 1e-12


class Verdict(IntEnum):
    FAILS = 0
    INCONCLUSIVE = 1
    HOLDS = 2


class Finding(NamedTuple):
    """Findings order by verdict and then margin, so `min` is "and" and `max` is "or"."""

    verdict: Verdict
    #: Relative to the sizes compared; it picks the case that the evidence quotes.
    margin: float
    evidence: str


def threshold(comparisons: int) -> float:
    return -NormalDist().inv_cdf(ERROR_PER_CLAIM / (2 * max(comparisons, 1)))


def decide(found: Estimate, z: float, size: float, *, strict: bool = True) -> Verdict:
    """Whether a margin between numbers of this `size` is positive. A tie counts unless `strict`."""
    margin, error = (0.0 if abs(p) <= ROUNDING * size else p for p in (found.value, found.stderr))
    if margin > z * error or (margin == error == 0 and not strict):
        return Verdict.HOLDS
    return Verdict.FAILS if margin < -z * error or error == 0 else Verdict.INCONCLUSIVE


def less(a: Measured, b: Measured, z: float, evidence: str, *, strict: bool = True) -> Finding:
    margin, size = b.estimate.minus(a.estimate), abs(a.value) + abs(b.value)
    verdict = decide(margin, z, size, strict=strict)
    return Finding(verdict, margin.value / (size or math.inf), evidence)


def both(findings: Iterable[Finding]) -> Finding:
    """The weakest verdict, with every part's evidence."""
    parts = list(findings)
    return min(parts)._replace(evidence=", then ".join(part.evidence for part in parts))


def at(*values: Measured, without: str = "") -> str:
    place = {key: item for value in values for key, item in value.at.items() if key != without}
    return f"at {describe(place)}: " if place else ""
