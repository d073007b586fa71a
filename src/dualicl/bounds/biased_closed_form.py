"""retrieval_risk ≤ (√P + √Q)² at every k, with no margins or unit norms (docs/bounds.md)."""

import math
from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem, squared_norms
from dualicl.core.records import Array, Floats

#: The Chernoff bound's grid. Every grid gives a valid bound.
S = np.linspace(0.02, 0.98, 49)[:, None]
T = np.linspace(0.5, 10, 20)
LOG_PEAK = S * np.log(S) + (1 - S) * np.log(1 - S)
RIVALS_AT_ONCE = 32


class BiasedClosedForm(Bound):
    kind: Literal["biased_closed_form"] = "biased_closed_form"

    metric = "retrieval_risk"
    title = "Closed-form bound, biased labels"

    def check(self, problem: Problem) -> None:
        problem.require_target()
        problem.require_clean_labels()
        problem.require_isotropic_inputs()

    def value(self, problem: Problem, k: int) -> float:
        return (_shifting_part(problem, k) ** 0.5 + _reweighting_part(problem, k) ** 0.5) ** 2

    def facts(self, problem: Problem) -> Facts:
        if problem.world.sigma_w == 0:
            return {}
        return {"limit": _top_eigenvalue(problem) * problem.w_distances[problem.target]}


def _top_eigenvalue(problem: Problem) -> float:
    return problem.tau**2 + float(squared_norms(problem.task_mu))


def _shifting_part(problem: Problem, k: int) -> float:
    """P, which bounds E(x'(I - A)v)²."""
    delta, tau = problem.world.delta_w, problem.tau
    eigenvalues, directions = problem.spectrum
    v = problem.offsets[problem.target]
    shares = (v @ directions) ** 2
    pull = k * delta * eigenvalues
    concave = shares @ (pull / (1 + pull))
    # T = E|x|² x x' = tr(S) S + 2τ²(S + μμ')
    v_s_v = problem.mean_square(v)
    v_t_v = problem.input_energy * v_s_v + 2 * tau**2 * (v_s_v + (v @ problem.task_mu) ** 2)
    quadratic = delta**2 * (k * (k - 1.0) * (shares @ eigenvalues**2) + k * v_t_v)
    return _top_eigenvalue(problem) * float(min(concave, quadratic))


def _reweighting_part(problem: Problem, k: int) -> float:
    """Q, which bounds E(Σ_β p_β x'A u_β)²."""
    d = problem.world.d
    rho = float(squared_norms(problem.w - problem.w[problem.target]).max())
    scale = (problem.world.delta_w * problem.tau**2) ** 2
    wishart = math.inf
    if k >= d + 5 and scale > 0:
        inverse_moment = d * (k - 2) / ((k - d - 1) * (k - d - 2) * (k - d - 4))
        wishart = rho * _top_eigenvalue(problem) * inverse_moment / scale
    return min(rho * problem.input_energy, wishart, wrong_group_error(problem, k))


def wrong_group_error(problem: Problem, k: int) -> float:
    """A Chernoff bound on E Σ_β p_β (x'A(w_β - w_α))²; inf if the grid has no admissible point."""
    target = problem.target
    gaps = squared_norms(problem.w - problem.w[target])
    rivals = np.flatnonzero((gaps > 0) & (problem.prior > 0))
    batches = (rivals[i : i + RIVALS_AT_ONCE] for i in range(0, len(rivals), RIVALS_AT_ONCE))
    return float(sum(gaps[batch] @ _weight_bound(problem, k, batch) for batch in batches))


def _weight_bound(problem: Problem, k: int, rivals: Array) -> Floats:
    """min f over the grid, for each rival. Arrays are (rivals, s, t), as in docs/bounds.md."""
    world, target, tau = problem.world, problem.target, problem.tau
    mu, own = problem.task_mu, problem.offsets[target]
    other, apart = problem.offsets[rivals], problem.mu[rivals] - problem.mu[target]
    m2 = float(mu @ mu)

    # The inputs' odds tilt their mean from mu to z = mu + step·apart.
    tilt = S / (world.sigma_x**2 + (k + 1) * world.sigma_mu**2)
    step, apart2 = tau**2 * tilt, _each(squared_norms(apart))
    lead = _each(problem.mu_distances[rivals] - problem.mu_distances[target])
    a0 = tilt * (step * apart2 - lead) / 2
    z2 = np.maximum(0, m2 + 2 * step * _each(apart @ mu) + step**2 * apart2)
    z_other = _each(other @ mu) + step * _each((other * apart).sum(axis=1))
    z_own = own @ mu + step * _each(apart @ own)

    # H = I + τ²(a Δ_β Δ_β' - b Δ_α Δ_α') differs from I in a plane, so Woodbury's identity
    # inverts it. That also cancels |mu|²/τ² exactly, whose rounding k would magnify.
    largest = ((m2 * k) ** 0.5 + tau * (k**0.5 + world.d**0.5 + T)) ** 2
    b = S / world.sigma_y**2
    a = b / (1 + world.delta_w * largest)
    grow = tau**2 * a * _each(problem.w_distances[rivals])
    shrink = tau**2 * b * problem.w_distances[target]
    overlap = _each(other @ own)
    cross = tau**2 * a * b * overlap
    det_less_1 = grow * (1 - shrink) - shrink + tau**2 * cross * overlap
    pulled = a * (1 - shrink) * z_other**2 + 2 * cross * z_other * z_own - b * (1 + grow) * z_own**2

    with np.errstate(all="ignore"):
        a1 = a0 - (pulled / (1 + det_less_1) + np.log1p(det_less_1)) / 2
        log_odds = _each(problem.log_prior[rivals] - problem.log_prior[target])
        typical = np.exp(LOG_PEAK + S * log_odds + np.log(tau**2 + z2) + a0 + k * a1)
    # One eigenvalue in the plane is at least 1, so H is positive definite if det H > 0.
    admissible = (det_less_1 > -1) & np.isfinite(a1) & np.isfinite(typical)
    f = np.where(admissible, typical, np.inf) + (tau**2 + m2) * np.exp(-(T**2) / 2)
    return f.min(axis=(1, 2))


def _each(per_rival: Floats) -> Floats:
    return per_rival[:, None, None]
