"""An estimate's arithmetic, against the spread of simulated repeats."""

import numpy as np
import pytest

from dualicl.core.estimate import Estimate, mean_over_k

A, B = Estimate(2.0, 0.002), Estimate(5.0, 0.007)
OPERATIONS = {
    "difference": (lambda a, b: a.minus(b.times(-3)).absolute(), lambda a, b: abs(a + 3 * b)),
    "distance": (lambda a, b: a.minus(b).absolute(), lambda a, b: abs(a - b)),
    "log_ratio": (Estimate.log_ratio, lambda a, b: np.log(a / b)),
    "share": (Estimate.share_with, lambda a, b: a / (a + b)),
    "mean_over_k": (lambda a, b: mean_over_k([a, b]), lambda a, b: (a + b) / 2),
}


def repeats(correlation):
    """Draws of A and B whose spreads and correlation are exact."""
    first, second = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    second = correlation * first + np.sqrt(1 - correlation**2) * second
    return A.value + A.stderr * first, B.value + B.stderr * second


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_error_is_that_of_the_least_favourable_correlation(name):
    on_estimates, on_draws = OPERATIONS[name]
    found = on_estimates(A, B)
    spreads = [on_draws(*repeats(correlation)).std() for correlation in np.linspace(-1, 1, 9)]
    assert found.value == pytest.approx(on_draws(A.value, B.value))
    assert found.stderr == pytest.approx(max(spreads), rel=1e-4)
