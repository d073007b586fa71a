"""What every theorem offers, the problem that it is stated for, and the conditions on that."""

from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.modality import OfModality
from dualicl.core.records import Floats
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture

Facts = dict[str, float | str | Estimate]
#: Proved at each k; true only as k grows; a rule of thumb.
Standing = Literal["proved", "asymptotic", "estimate"]
MAX_LISTED_GROUPS = 64
#: How far a typed coordinate, such as 0.707107, may be from the exact one.
TOLERANCE = 1e-6


def squared_norms(rows: Floats) -> Floats:
    return (rows**2).sum(axis=-1)


class ConditionError(Exception):
    """A theorem does not apply. The message names the condition, and does not mention k."""


def require(holds: object, condition: str) -> None:
    if not holds:
        raise ConditionError(condition)


def per_group(stem: str, values: Floats) -> Facts:
    """``stem_1``, ``stem_2``, ...; nothing if there are too many to read."""
    if len(values) > MAX_LISTED_GROUPS:
        return {}
    return {f"{stem}_{number}": float(value) for number, value in enumerate(values, start=1)}


def require_unit_norm(vectors: Floats, name: str) -> None:
    require(np.abs(squared_norms(vectors) ** 0.5 - 1).max() <= TOLERANCE, f"{name} has unit norm")


class Problem:
    """Where a task lies among a world's centres. Groups come first, and are counted from 0."""

    def __init__(self, world: LinearMixture, task: FixedTask, target_group: int | None) -> None:
        """`target_group` is counted from 1."""
        self.world, self.task, self.target_group = world, task, target_group
        self.mu, self.w = world.centres
        self.task_mu, self.task_w = np.array(task.mu), np.array(task.w)
        self.input_sd = task.input_sd
        self.prior = world.shares
        with np.errstate(divide="ignore"):
            self.log_prior = np.log(self.prior)
        #: Δ_m = w_m - w*
        self.offsets = self.w - self.task_w
        #: |μ_m - μ*|² and |Δ_m|²
        self.mu_distances = squared_norms(self.mu - self.task_mu)
        self.w_distances = squared_norms(self.offsets)
        #: E|x|² = tr S, where S = E x x'
        self.input_energy = float(squared_norms(self.task_mu) + squared_norms(self.input_sd))

    def mean_square(self, vectors: Floats) -> Floats:
        """E(a·x)² = a'Sa, for each row a."""
        return (vectors @ self.task_mu) ** 2 + squared_norms(vectors * self.input_sd)

    @cached_property
    def basis(self) -> Floats:
        """(d, rank): orthonormal columns that span the inputs."""
        varies = self.input_sd > 0
        columns = np.eye(len(varies))[:, varies]
        fixed = np.where(varies, 0.0, self.task_mu)
        if not fixed.any():
            return columns
        fixed /= np.abs(fixed).max()
        return np.column_stack([columns, fixed / np.linalg.norm(fixed)])

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues of S on the inputs' span, and their (d, rank) eigenvectors."""
        # Singular values of a square root of S keep small eigenvalues positive and accurate.
        root = np.vstack([self.task_mu @ self.basis, self.input_sd[:, None] * self.basis])
        _, singular, rotation = np.linalg.svd(root, full_matrices=False)
        return singular**2, self.basis @ rotation.T

    @property
    def target(self) -> int:
        """The target group α, counted from 0."""
        if self.target_group is None or not 1 <= self.target_group <= self.world.groups:
            raise ConditionError("prompts.target_group names a group of the world")
        return self.target_group - 1

    @property
    def tau(self) -> float:
        """The inputs' standard deviation, for theorems that need a single one."""
        require(len(set(self.task.tau_x)) == 1, "tau_x is the same in every coordinate")
        return self.task.tau_x[0]

    def require_target(self) -> None:
        _ = self.target

    def require_clean_labels(self) -> None:
        require(self.task.tau_y == 0, "the prompts' labels are free of noise (tau_y = 0)")

    def require_isotropic_inputs(self) -> None:
        require(self.tau > 0, "the prompts' inputs vary (tau_x > 0)")

    def require_spreads(self) -> None:
        require(self.world.sigma_mu > 0, "mu varies within a group (sigma_mu > 0)")
        self.require_w_spread()

    def require_w_spread(self) -> None:
        require(self.world.sigma_w > 0, "w varies within a group (sigma_w > 0)")


class Bound(OfModality):
    """A theorem: a curve over k, named numbers, or both."""

    kind: str
    #: The metric that the curve bounds; None for a theorem that has only `facts`.
    metric: ClassVar[str | None]
    #: Whether the curve is an expectation over the prompts (`samples`) or a formula (`value`).
    sampled: ClassVar[bool] = False
    #: How a legend names it.
    title: ClassVar[str]
    standing: ClassVar[Standing] = "proved"

    @property
    def name(self) -> str:
        """Of its series."""
        return self.kind

    @property
    def series(self) -> str:
        """The predictor whose `metric` it bounds. `bayes` is the true posterior, by any name."""
        return "bayes"

    def check(self, problem: Problem) -> None:
        """Raise ConditionError for a condition that fails whatever k is."""

    def value(self, problem: Problem, k: int) -> float:
        """The formula at k. Raises ConditionError where it does not hold at this k."""
        raise NotImplementedError

    def samples(self, problem: Problem, posterior: Any) -> Floats:
        """What is averaged, for each prompt of a `dualicl.inference` posterior."""
        raise NotImplementedError

    def facts(self, problem: Problem) -> Facts:
        """Constants, intervals and predictions, for the report."""
        return {}
