"""The tail bounds of Appendix K against the exact distributions."""

import math

from dualicl.bounds.shared.comparison import Comparison
from dualicl.bounds.shared.concentration import deviation, printed_deviation, printed_upper, upper

#: A generous allowance for SciPy's distribution functions, which are good to about 1e-12.
RELATIVE_ERROR = 1e-8


def _tail(source: str, statement: str, bound: float, true: float, setting: str) -> Comparison:
    return Comparison(source, statement, "<=", bound, true, RELATIVE_ERROR * true, setting)


def _chi_squared_above(x: float, degrees: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(degrees, x))


def chi_squared_pair(corrected: bool) -> Comparison:
    k, t = 10, 2.0
    words, exponent = ("kt", k * t) if corrected else ("kt²", k * t**2)
    return _tail(
        "Appendix K.2, first pair",
        f"P(χ²_k/k - 1 > 2√t + 2t) ≤ exp(-{words})",
        math.exp(-exponent),
        _chi_squared_above(k * (1 + 2 * t**0.5 + 2 * t), k),
        f"k = {k}, t = {t:g}; exact chi-squared tail",
    )


def chi_squared_symmetric(corrected: bool) -> Comparison:
    """The printed form is right for t ≤ 1, where the corrected one equals it."""
    k, t = 1, 10.0
    words, exponent = ("k min(t, t²)", k * min(t, t**2)) if corrected else ("kt²", k * t**2)
    return _tail(
        "Appendix K.2, symmetric form",
        f"P(χ²_k/k - 1 > t) ≤ exp(-{words}/8) for every t > 0",
        math.exp(-exponent / 8),
        _chi_squared_above(k * (1 + t), k),
        f"k = {k}, t = {t:g}; exact chi-squared tail",
    )


def norm_tail(corrected: bool) -> Comparison:
    d, k, t = 3, 1000, 0.5
    words, count = ("exp(-dt²/8) for t ≤ 1", d) if corrected else ("exp(-kt²/8)", k)
    return _tail(
        "Appendix K.3",
        f"the mean of k input noises has a norm above τ√(d(1 + t)/k) with probability ≤ {words}",
        math.exp(-count * t**2 / 8),
        _chi_squared_above(d * (1 + t), d),
        f"d = {d}, k = {k}, t = {t:g}, any τ; exact chi-squared tail",
    )


def mean_noise(corrected: bool, *, as_in_proofs: bool = False) -> Comparison:
    d, k, t = 3, 10_000, 0.5
    if corrected:
        words, radius = "τ(γ + t/2)", deviation(d, k, t)
    elif as_in_proofs:
        words, radius = "τγ√(1 + t)", printed_deviation(d, k, t)
    else:
        words, radius = "τ√(γ(1 + t))", ((d / k) ** 0.5 * (1 + t)) ** 0.5
    return _tail(
        "Lemma K.1, mean noise" + (" as Appendix M uses it" if as_in_proofs else ""),
        f"the mean input noise has a norm of {words} or more with probability ≤ 3 exp(-kt²/8)",
        3 * math.exp(-k * t**2 / 8),
        _chi_squared_above(k * radius**2, d),
        f"d = {d}, k = {k}, t = {t:g}, any τ, γ = √(d/k); exact chi-squared tail",
    )


def largest_eigenvalue(corrected: bool) -> Comparison:
    """μ'Gμ ≤ λ_max(G), so the lemma implies this statement, whose law is known exactly."""
    from scipy.stats import ncx2

    d, k, tau, t = 3, 10_000, 0.1, 0.1
    words, limit = ("2τ(γ + t/2)", upper) if corrected else ("2τγ√(1 + t)", printed_upper)
    return _tail(
        "Lemma K.1, upper limit U",
        f"μ'Gμ/k, which is at most the largest eigenvalue of G/k, exceeds "
        f"U = 1 + τ²(1 + γ + t/2)² + {words} with probability ≤ 3 exp(-kt²/8)",
        3 * math.exp(-k * t**2 / 8),
        float(ncx2.sf(k * limit(d, k, tau, t) / tau**2, k, k / tau**2)),
        f"d = {d}, k = {k}, τ = {tau:g}, t = {t:g}, |μ| = 1; exact noncentral chi-squared tail",
    )
