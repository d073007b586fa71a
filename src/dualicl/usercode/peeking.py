"""Finds out whether a function looks at what it must not, by changing just that."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from dualicl.core.records import Array, Floats, Signature

PROBE_PROMPTS = 24
MAX_CUTS = 128
#: A change below this share of the labels' size is taken for float32's rounding.
ROUNDING = 1e-5
#: How far a changed value moves, as a multiple of the values' size.
SHIFT = 3
#: For a function with noise of its own, labels move up to this many times further.
FURTHER = 100
#: A change is told from noise by bets of this share, which must multiply the stake so many times.
#: By Ville's inequality, noise alone does that with a chance of at most 1 / `PROOF`.
BET, PROOF = 0.8, 1e8
#: The least stake of a test that is made only once.
PATIENT = 0.01

#: From x and y to (prompts, ks, ...).
Answer = Callable[[Array, Array], Floats]


def find_leak(
    answer: Answer, x: Array, y: Array, ks: tuple[int, ...], signature: Signature
) -> str | None:
    """Say what `answer` depends on but may not."""
    probe = _Probe(x, y, signature)
    usual, *again = (answer(probe.x, probe.y) for _ in range(3))
    if any(probe.distance(each, usual) for each in again):
        usual = np.mean([usual, *again], axis=0)
        with suppress(Exception):  # it may fail on such labels
            return _search(answer, usual, ks, _Probe(x, y, signature, FURTHER))
    return _search(answer, usual, ks, probe)


def may_leak(answer: Answer, x: Array, y: Array, ks: tuple[int, ...], signature: Signature) -> bool:
    """A quick look, in which each k is cut in a few prompts. Randomness also sets it off."""
    cuts = np.resize(ks, max(PROBE_PROMPTS, 2 * min(len(ks), MAX_CUTS)))
    x, y = (part[np.arange(len(cuts)) % len(part)] for part in (x, y))
    rng, ahead = np.random.default_rng(0), np.arange(y.shape[1]) - cuts[:, None]
    later_x = np.where(ahead[..., None] > 0, different(x, signature.input_classes, rng), x)
    later_y = np.where(ahead >= 0, different(y, signature.label_classes, rng), y)
    changed, usual = (answer(*each)[ahead[:, ks] <= 0] for each in ((later_x, later_y), (x, y)))
    return bool(_Probe(x, y, signature).distance(changed, usual))


def remembers_first_batch(
    answer: Answer, fresh: Callable[[], Answer], x: Array, y: Array, signature: Signature
) -> bool:
    """Whether copies that were never called answer otherwise after another first batch."""
    probe = _Probe(x, y, signature)

    def after(first: Callable[[], tuple[Array, Array]], calls: int = 1) -> Floats:
        twin = fresh()
        twin(*first())
        return [twin(probe.x, probe.y) for _ in range(calls)][-1]

    with suppress(Exception):  # a file may refuse to run twice, and a copy may not work
        if probe.distance(after(probe.contrary), answer(probe.x, probe.y)):
            # The copies may all seed a generator alike, so each gets a new first batch, and its
            # answer is compared with a later one.
            changed, same = partial(after, probe.contrary), partial(after, probe.shuffled)
            return probe.moves(changed, same, after(probe.shuffled, 2), np.s_[:])
    return False


class _Probe:
    def __init__(self, x: Array, y: Array, signature: Signature, further: float = 1) -> None:
        self.x, self.y, self.signature = x[:PROBE_PROMPTS], y[:PROBE_PROMPTS], signature
        self.rng, self.further = np.random.default_rng(0), further
        self.rounding = ROUNDING * (1 if signature.label_classes else further * _size(self.y))

    def others(self) -> tuple[Array, Array]:
        """Inputs and labels that differ from the probe's everywhere."""
        # Some prompts stay near, since a robust fit ignores a label that is far off.
        label_shifts = SHIFT * np.geomspace(1, self.further, len(self.y))[:, None]
        return (
            different(self.x, self.signature.input_classes, self.rng),
            different(self.y, self.signature.label_classes, self.rng, label_shifts),
        )

    def contrary(self) -> tuple[Array, Array]:
        """As `others`, with labels that push a learner the other way."""
        x, y = self.others()
        return x, y if self.signature.label_classes else y - SHIFT * SHIFT * self.y

    def shuffled(self) -> tuple[Array, Array]:
        order = self.rng.permutation(len(self.x))
        return self.x[order], self.y[order]

    def distance(self, found: Floats, usual: Floats) -> float:
        return float(np.fmax(np.abs(found - usual) - self.rounding, 0).sum())

    def moves(
        self,
        changed: Callable[[], Floats],
        same: Callable[[], Floats],
        usual: Floats,
        part: slice | tuple[slice, ...],
        least: float = 1,
    ) -> bool:
        """Whether `changed` is further from `usual` than `same` is, time after time.

        A coin orders each pair of calls. So if the change does not matter, the bet on it is at
        best fair, whatever the noise and even if it drifts. It ends below the `least` stake.
        """

        def distance(call: Callable[[], Floats]) -> float:
            return self.distance(call()[part], usual[part])

        stake = float(distance(changed) > 0)
        while least <= stake < PROOF:
            found = {call: distance(call) for call in (changed, same)[:: self.rng.choice([1, -1])]}
            stake *= 1 + BET if found[changed] > found[same] else 1 - BET
        return stake >= PROOF


def _search(answer: Answer, usual: Floats, ks: tuple[int, ...], probe: _Probe) -> str | None:
    (x, y), (other_x, other_y) = (probe.x, probe.y), probe.others()

    def moves(new_x: Array, new_y: Array, part: tuple[slice, ...], least: float = PATIENT) -> bool:
        return probe.moves(partial(answer, new_x, new_y), partial(answer, x, y), usual, part, least)

    least = min(1, len(ks) / MAX_CUTS)  # with few cuts, each can afford some lost bets
    position, start = np.arange(y.shape[1]), 0
    for index in np.unique(np.linspace(0, len(ks) - 1, MAX_CUTS).round().astype(int)):
        # Answers that an earlier cut has cleared would only add their noise.
        k, latest, start = ks[index], np.s_[:, start : index + 1], index + 1
        later_x = np.where(position[:, None] > k, other_x, x)
        if not moves(later_x, np.where(position >= k, other_y, y), latest, least):
            continue
        if moves(x, np.where(position == k, other_y, y), latest):
            seen = f"y[:, {k}], the label that it should predict"
        else:
            seen = "later inputs" if moves(later_x, y, latest) else "later labels"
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


def different(
    values: Array, classes: int | None, rng: np.random.Generator, shift: float | Floats = SHIFT
) -> Array:
    if classes:
        return (values + rng.integers(1, classes, values.shape)) % classes
    return values + shift * _size(values) * rng.standard_normal(values.shape)
