"""Fits a prior by Levenberg-Marquardt. Its normal equations suit many rows and few parameters."""

from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from dualicl.core.records import Array, Floats

#: As a share of the predictions' variance, a misfit this small is an exact fit.
EXACT = 1e-9
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e-14, 1e6
#: It stops after `PATIENCE` steps that together gain less than this share.
LEAST_GAIN, PATIENCE = 3e-3, 4
#: In units of the data. A longer step can switch a group off for good.
LONGEST_STEP = 2.0


class AnyRows(Protocol):
    """One row for each number that was predicted."""

    @property
    def prompt(self) -> Array: ...
    @property
    def target(self) -> Floats: ...
    def where(self, chosen: Array) -> Self: ...


class AnyPrior(Protocol):
    @property
    def logits(self) -> Floats: ...
    @property
    def weights(self) -> Floats: ...
    def flat(self) -> Floats: ...
    def like(self, flat: Floats) -> Self: ...
    def with_groups(self, chosen: Array) -> Self: ...
    def response(self, rows: Any) -> Any:
        """With the `residuals`, their `jacobian`, and each row's `weights` of the groups."""


PriorT = TypeVar("PriorT", bound=AnyPrior)
RowsT = TypeVar("RowsT", bound=AnyRows)


class Fit(NamedTuple, Generic[PriorT]):
    loss: float
    prior: PriorT


def misfit(prior: AnyPrior, rows: AnyRows) -> float:
    return float(np.mean(prior.response(rows).residuals ** 2))


def refined(prior: PriorT, rows: AnyRows, steps: int) -> Fit[PriorT]:
    """The least mean squared residual that it finds, or the first that is surely exact."""
    place, damping, enough = prior.flat(), FIRST_DAMPING, EXACT**1.5 * rows.target.var()
    here = prior.like(place).response(rows)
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
            there = prior.like(trial).response(rows)
            if (loss := float(np.mean(there.residuals**2))) < losses[-1]:
                break
            if (damping := 8 * damping) > MOST_DAMPING:
                return Fit(losses[-1], prior.like(place))
        place, here, damping = trial, there, max(damping / 5, LEAST_DAMPING)
        losses.append(loss)
    return Fit(losses[-1], prior.like(place))
