"""Where a task lies among a world's centres: the arrays that the theorems are stated in."""

from functools import cached_property

import numpy as np

from dualicl.core.records import Floats
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture


def squared_norms(rows: Floats) -> Floats:
    return (rows**2).sum(axis=-1)


class Geometry:
    """Groups come first in every array, and are counted from 0."""

    def __init__(self, world: LinearMixture, task: FixedTask) -> None:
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
