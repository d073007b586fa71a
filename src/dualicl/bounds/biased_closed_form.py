"""retrieval_risk ≤ (√P + √Q)² at every k, with no margins or unit norms (docs/bounds.md)."""

import math
from typing import Literal

from dualicl.bounds.base import Bound, Facts, Problem
from dualicl.bounds.shared.chernoff import wrong_group_error
from dualicl.bounds.shared.conditions import (
    require_clean_labels,
    require_isotropic_inputs,
    require_target,
)
from dualicl.bounds.shared.geometry import squared_norms


class BiasedClosedForm(Bound):
    kind: Literal["biased_closed_form"] = "biased_closed_form"

    metric = "retrieval_risk"
    title = "Closed-form bound, biased labels"

    def check(self, problem: Problem) -> None:
        require_target(problem)
        require_clean_labels(problem)
        require_isotropic_inputs(problem)

    def value(self, problem: Problem, k: int) -> float:
        return (_shifting_part(problem, k) ** 0.5 + _reweighting_part(problem, k) ** 0.5) ** 2

    def facts(self, problem: Problem) -> Facts:
        if problem.world.sigma_w == 0:
            return {}
        return {"limit": _top_eigenvalue(problem) * problem.geometry.w_distances[problem.target]}


def _top_eigenvalue(problem: Problem) -> float:
    return problem.tau**2 + float(squared_norms(problem.geometry.task_mu))


def _shifting_part(problem: Problem, k: int) -> float:
    """P, which bounds E(x'(I - A)v)²."""
    geometry, delta, tau = problem.geometry, problem.world.delta_w, problem.tau
    eigenvalues, directions = geometry.spectrum
    v = geometry.offsets[problem.target]
    shares = (v @ directions) ** 2
    pull = k * delta * eigenvalues
    concave = shares @ (pull / (1 + pull))
    # T = E|x|² x x' = tr(S) S + 2τ²(S + μμ')
    v_s_v = geometry.mean_square(v)
    v_t_v = geometry.input_energy * v_s_v + 2 * tau**2 * (v_s_v + (v @ geometry.task_mu) ** 2)
    quadratic = delta**2 * (k * (k - 1.0) * (shares @ eigenvalues**2) + k * v_t_v)
    return _top_eigenvalue(problem) * float(min(concave, quadratic))


def _reweighting_part(problem: Problem, k: int) -> float:
    """Q, which bounds E(Σ_β p_β x'A u_β)²."""
    geometry, d = problem.geometry, problem.world.d
    rho = float(squared_norms(geometry.w - geometry.w[problem.target]).max())
    scale = (problem.world.delta_w * problem.tau**2) ** 2
    wishart = math.inf
    if k >= d + 5 and scale > 0:
        inverse_moment = d * (k - 2) / ((k - d - 1) * (k - d - 2) * (k - d - 4))
        wishart = rho * _top_eigenvalue(problem) * inverse_moment / scale
    return min(rho * geometry.input_energy, wishart, wrong_group_error(problem, k))
