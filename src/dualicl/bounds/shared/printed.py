"""Formulas as the paper prints them, each at a setting where it can be put to the test.

A key that ends in ``_corrected`` has the corrected formula at the same setting.
"""

from collections.abc import Callable
from functools import partial

from dualicl.bounds.shared import printed_posteriors as posteriors
from dualicl.bounds.shared import printed_solids as solids
from dualicl.bounds.shared import printed_tails as tails
from dualicl.bounds.shared.comparison import Comparison

__all__ = ["STATEMENTS", "Comparison"]

_FORMULAS: dict[str, Callable[[bool], Comparison]] = {
    "eq_12": posteriors.shifted_input_mean,
    "eq_19": posteriors.toy_weight,
    "k_2_first_pair": tails.chi_squared_pair,
    "k_2_symmetric": tails.chi_squared_symmetric,
    "k_3": tails.norm_tail,
    "lemma_k_1_mean": tails.mean_noise,
    "lemma_k_1_mean_in_proofs": partial(tails.mean_noise, as_in_proofs=True),
    "lemma_k_1_upper": tails.largest_eigenvalue,
    "lemma_6_2_factor": posteriors.zero_label_risk,
    "icosahedron": solids.icosahedron_neighbours,
}

STATEMENTS: dict[str, Callable[[], Comparison]] = {
    name + suffix: partial(formula, corrected)
    for name, formula in _FORMULAS.items()
    for suffix, corrected in (("", False), ("_corrected", True))
}
