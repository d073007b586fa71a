"""Draws unusual prompts on purpose, with weights that make up for it.

Where the groups are distinct, the risk comes from the few prompts whose inputs point to a wrong
group. So the inputs' mean is drawn from a mixture of its own law and a wider one.
"""

import math

import numpy as np

from dualicl.core.records import Floats

#: The share of the wider law. No weight exceeds 1 / (1 - this).
WIDE_SHARE = 1 / 4
#: With fewer examples a wrong group is seldom rare, and the weights would only add noise.
WIDE_FROM_K = 8


def widened(normals: Floats, uniforms: Floats) -> tuple[Floats, Floats]:
    """(d, prompts) standard normals, stretched where `uniforms` is low; and their weights."""
    d = len(normals)
    # In many dimensions, a slight stretch already leaves the typical radius.
    scale = 1 + 2.5 / math.sqrt(d)
    drawn = normals * np.where(uniforms < WIDE_SHARE, scale, 1)
    ratio = np.exp((drawn * drawn).sum(axis=0) * (1 - scale**-2) / 2 - d * math.log(scale))
    return drawn, 1 / (1 - WIDE_SHARE + WIDE_SHARE * ratio)
