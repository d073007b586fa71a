"""Finds out whether a function looks at what it must not, by changing just that."""

from collections.abc import Callable

import numpy as np

from dualicl.core.records import Array, Floats, Signature

PROBE_PROMPTS = 24
MAX_CUTS = 128
#: A change below this share of the labels' size is taken for float32's rounding.
ROUNDING = 1e-5
#: For a function that draws random numbers of its own: a change must be this many times the
#: largest that mere repetition gives.
NOISE_MARGIN = 4
#: How far a changed value moves, as a multiple of the values' size.
SHIFT = 3


def find_leak(
    answer: Callable[[Array, Array], Floats],
    x: Array,
    y: Array,
    ks: tuple[int, ...],
    signature: Signature,
) -> str | None:
    """Say what `answer`, which gives (prompts, ks, ...), depends on but may not."""
    x, y, rng = x[:PROBE_PROMPTS], y[:PROBE_PROMPTS], np.random.default_rng(0)
    other_x = _different(x, signature.input_classes, rng)
    other_y = _different(y, signature.label_classes, rng)
    usual = answer(x, y)
    noise = max(np.abs(answer(x, y) - usual).max() for _ in range(2))
    allowed = NOISE_MARGIN * noise + ROUNDING * (1 if signature.label_classes else _size(y))

    def moves(new_x: Array, new_y: Array, part: tuple[slice, ...]) -> bool:
        return bool((np.abs(answer(new_x, new_y) - usual)[part] > allowed).any())

    position = np.arange(y.shape[1])
    for index in np.unique(np.linspace(0, len(ks) - 1, MAX_CUTS).round().astype(int)):
        k, so_far = ks[index], np.s_[:, : index + 1]
        later_x = np.where(position[:, None] > k, other_x, x)
        if not moves(later_x, np.where(position >= k, other_y, y), so_far):
            continue
        if moves(x, np.where(position == k, other_y, y), so_far):
            seen = f"y[:, {k}], the label that it should predict"
        else:
            seen = "later inputs" if moves(later_x, y, so_far) else "later labels"
        return (
            f"its answer at k = {k} changes with {seen}. "
            "Entry k may use only x[:, :k + 1] and y[:, :k]"
        )

    # Prompts often share their task, so the others' examples would give it away as well.
    half = len(x) // 2
    mixed = (np.concatenate([a[:half], b[half:]]) for a, b in ((x, other_x), (y, other_y)))
    if half and moves(next(mixed), next(mixed), (slice(half),)):
        return "its answer to one prompt changes with the other prompts in the batch"
    return None


def _size(values: Array) -> float:
    return float(np.sqrt(np.square(values).sum() / max(1, values.size))) or 1.0


def _different(values: Array, classes: int | None, rng: np.random.Generator) -> Array:
    if classes:
        return (values + rng.integers(1, classes, values.shape)) % classes
    return values + SHIFT * _size(values) * rng.standard_normal(values.shape)
