"""Refuses prompts in which rounding to float64 would rival the noise that their world expects."""

from typing import Any

import numpy as np

from dualicl.core.records import Floats

#: Rounding is then about 1% of what k examples can resolve.
MAX_RATIO = 1e14


def check_resolution(world: Any, x: Floats, w: Floats, sd_x: float, sd_y: float, k: int) -> None:
    """`x` and `w` hold each coordinate's usual size, and `world` is the experiment's."""
    if world.kind != "linear_mixture":
        return
    _, of_w, of_x, of_y = world.spreads
    sizes = [("inputs", x.max(), of_x.key, max(sd_x, of_x.sizes.max()))]
    if of_w.sizes.any():  # otherwise the labels only choose among the groups
        sizes.append(("labels", np.linalg.norm(x * w), of_y.key, max(sd_y, of_y.sizes.min())))
    for what, size, key, noise in sizes:
        if size * max(k, 1) ** 0.5 > MAX_RATIO * noise:
            raise ValueError(
                f"{what} of about {size:.0e} are too large beside {key} = {noise:g}: at k = {k:,}, "
                f"64-bit numbers would round that noise away; raise {key} or shrink the {what}"
            )
