"""Squared difference from another predictor's answer to the same prompt."""

import numpy as np

from dualicl.core.records import Floats


def squared_gap(value: Floats, reference: Floats) -> Floats:
    """For class labels, it is summed over the classes' probabilities."""
    if value.ndim == 1:
        return (value - reference) ** 2
    return ((np.exp(value) - np.exp(reference)) ** 2).sum(axis=0)
