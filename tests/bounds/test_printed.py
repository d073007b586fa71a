"""Each printed formula fails at its setting, and its correction holds there."""

import pytest
from pytest import approx

from dualicl.bounds.shared.printed import STATEMENTS

#: key -> the true side and the printed side
REFERENCE = {
    "eq_12": (10 / 7, 8 / 7),
    "eq_19": (0.9686, 0.0314),
    "k_2_first_pair": (1.1e-12, 4.2e-18),
    "k_2_symmetric": (9.1e-4, 3.7e-6),
    "k_3": (0.212, 2.7e-14),
    "lemma_k_1_mean": (5e-56, 6e-136),
    "lemma_k_1_mean_in_proofs": (0.212, 6e-136),
    "lemma_k_1_upper": (6.1e-3, 1.1e-5),
    "lemma_6_2_factor": (3.2e-13, 3.2e-13),
    "icosahedron": (4, 5),
}


def holds(comparison):
    excess = comparison.true - comparison.printed
    return (abs(excess) if comparison.relation == "==" else excess) <= comparison.error


def test_every_statement_has_a_reference():
    assert set(STATEMENTS) == {key + end for key in REFERENCE for end in ("", "_corrected")}


@pytest.mark.parametrize("key", REFERENCE)
def test_the_printed_form_fails_and_the_corrected_one_holds(key):
    printed, corrected = STATEMENTS[key](), STATEMENTS[f"{key}_corrected"]()
    assert (printed.true, printed.printed) == approx(REFERENCE[key], rel=0.05, abs=0)
    assert not holds(printed)
    assert holds(corrected)


def test_the_zero_label_risk_matches_its_moment_expansion():
    comparison, k, delta = STATEMENTS["lemma_6_2_factor"](), 200_000, 1e-12
    # E G² = 4k² + 6k and E G³ = 8k³ to leading order.
    expected = 2 * (delta**2 * (4 * k**2 + 6 * k) - 2 * delta**3 * 8 * k**3)
    assert comparison.true == approx(expected, abs=comparison.error)
    assert comparison.true / comparison.printed >= 1.000006
