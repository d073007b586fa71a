"""Levenberg-Marquardt by the normal equations, which suit many rows and few parameters."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from dualicl.core.records import Floats

FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e-14, 1e6
#: It stops after `PATIENCE` steps that together gain less than this share.
LEAST_GAIN, PATIENCE = 3e-3, 4
#: In units of the data. A longer step can switch a group off for good.
LONGEST_STEP = 2.0


class Evaluated(Protocol):
    residuals: Floats

    def jacobian(self) -> Floats:
        """(parameters, residuals)."""


def descend(
    evaluate: Callable[[Floats], Evaluated], start: Floats, steps: int, enough: float
) -> tuple[float, Floats]:
    """The least mean squared residual that it finds, or the first below `enough`, and where."""
    place, here, damping = start, evaluate(start), FIRST_DAMPING
    losses = [float(np.mean(here.residuals**2))]
    while len(losses) <= steps and losses[-1] > enough:
        if len(losses) > PATIENCE and losses[-1] > (1 - LEAST_GAIN) * losses[-1 - PATIENCE]:
            break
        jacobian = here.jacobian()
        values, axes = np.linalg.eigh(jacobian @ jacobian.T)
        gradient = axes.T @ (jacobian @ here.residuals)
        while True:
            step = axes @ (gradient / (values.clip(min=0) + damping * len(here.residuals)))
            trial = place - step * min(1, LONGEST_STEP / max(np.abs(step).max(), 1e-300))
            there = evaluate(trial)
            if (loss := float(np.mean(there.residuals**2))) < losses[-1]:
                break
            if (damping := 8 * damping) > MOST_DAMPING:
                return losses[-1], place
        place, here, damping = trial, there, max(damping / 5, LEAST_DAMPING)
        losses.append(loss)
    return losses[-1], place
