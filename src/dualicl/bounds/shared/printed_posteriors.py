"""Printed formulas about posteriors, against dense conditioning or quadrature."""

import math

import numpy as np

from dualicl.bounds.base import Problem
from dualicl.bounds.lemma_6_2 import zero_label_bound
from dualicl.bounds.shared.comparison import Comparison
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture

#: Allows for rounding in a few dozen operations on numbers near 1.
ROUNDING = 1e-13


def shifted_input_mean(corrected: bool) -> Comparison:
    centre, sigma_mu, sigma_x, x = 1.0, 0.5, 1.0, np.array([2.0, 1.0, 3.0])
    k, delta = len(x) - 1, (sigma_mu / sigma_x) ** 2
    words, count = ("(k + 1)", k + 1) if corrected else ("k", k)
    covariance = sigma_mu**2 + sigma_x**2 * np.eye(len(x))
    return Comparison(
        "Equation 12",
        f"the posterior mean of μ in group m is (μ_m + {words}δ_μ x̄)/(1 + (k + 1)δ_μ)",
        "==",
        float((centre + count * delta * x.mean()) / (1 + (k + 1) * delta)),
        float(centre + sigma_mu**2 * np.linalg.solve(covariance, x - centre).sum()),
        ROUNDING,
        f"d = 1, μ_m = {centre:g}, σ_μ = {sigma_mu:g}, σ_x = {sigma_x:g}, k = {k}, "
        f"inputs {x.tolist()} with the query; dense Gaussian conditioning",
    )


def toy_weight(corrected: bool) -> Comparison:
    from scipy.integrate import quad

    centres, sigma, tau, x = np.array([1.0, -1.0]), 0.5, 1.0, np.array([0.5, 1.0, 1.5])
    k, (words, sign) = len(x), ("-", -1) if corrected else ("+", 1)
    formula = np.exp(sign * k * (centres - x.mean()) ** 2 / (2 * (tau**2 + k * sigma**2)))

    def joint(mu: float, centre: float) -> float:
        return math.exp(-(((mu - centre) / sigma) ** 2 + ((x - mu) ** 2).sum() / tau**2) / 2)

    masses, errors = np.transpose(
        [quad(joint, -10, 10, args=(centre,), epsabs=0, epsrel=1e-11) for centre in centres]
    )
    return Comparison(
        "Equation 19",
        f"a group's posterior weight is proportional to π_m exp({words}k(μ_m - x̄)²/(2(τ² + kσ²)))",
        "==",
        float(formula[0] / formula.sum()),
        float(masses[0] / masses.sum()),
        float(errors.sum() / masses.sum()) + ROUNDING,
        f"the first of two equally likely groups at {centres.tolist()}, σ = {sigma:g}, "
        f"τ = {tau:g}, tokens {x.tolist()}; quadrature over μ",
    )


def zero_label_risk(corrected: bool) -> Comparison:
    """In one dimension the error is x(1 - A + 2A p_β), with G noncentral chi-squared.

    p_β is exponentially small in k, and leaving it out can only lower the risk.
    """
    from scipy.integrate import quad
    from scipy.stats import ncx2

    k, delta = 200_000, 1e-12
    centres = [[1], [-1]]
    world = LinearMixture.model_validate({"mu": centres, "w": centres, "delta": delta})
    problem = Problem(world, FixedTask(mu=(1,), w=(0,)), target_group=1)
    gram = ncx2(k, k)
    span = gram.mean() - 12 * gram.std(), gram.mean() + 12 * gram.std()
    moved, error = quad(
        lambda g: gram.pdf(g) * (delta * g / (1 + delta * g)) ** 2, *span, epsabs=0, epsrel=1e-10
    )
    energy = problem.geometry.input_energy
    words, factor = ("4", 4) if corrected else ("", 1)
    return Comparison(
        "Lemma 6.2",
        "with zero labels the retrieval risk is at most C4 exp(-k d_μ²/(8σ_x²)) + "
        f"12(1 + dτ²) exp(-√k/8) + (1 + dτ²) min(1, {words}k²δ_w²(1 + τ²)²)",
        "<=",
        zero_label_bound(problem, k, factor),
        energy * moved,
        energy * (error + 1e-9 * moved),  # the density has an error of its own
        f"d = 1, groups at ±1, μ* = σ_x = σ_y = τ = 1, δ = {delta:g}, k = {k}, which is inside "
        "the lemma's interval; quadrature over Σx²",
    )
