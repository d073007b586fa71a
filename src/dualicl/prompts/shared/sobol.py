"""Scrambled Sobol points, one to a prompt (docs/mathematics.md).

Prompt i is point i // BATCHES of batch i mod BATCHES, and each batch has its own scramble. Every
number is a hash of the seed, its coordinate and its prompt. So whatever two samples of one seed
use their coordinates for, and however they are cut into blocks, their batches stay independent.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dualicl.core.draws import Stream
from dualicl.core.noise import BATCHES
from dualicl.core.records import Array, Floats

#: Joe and Kuo's (2008) primitive polynomials and first direction numbers, from the second
#: coordinate on. Later coordinates are plain random numbers.
DIRECTIONS = """
    3 1, 7 1 3, 11 1 3 1, 13 1 1 1, 19 1 1 3 3, 25 1 3 5 13, 37 1 1 5 5 17, 41 1 1 5 5 5,
    47 1 1 7 11 19, 55 1 1 5 1 1, 59 1 1 1 3 11, 61 1 3 5 5 31, 67 1 3 3 9 7 49,
    91 1 1 1 15 21 21, 97 1 3 1 13 27 49, 103 1 1 1 15 7 5, 109 1 3 1 15 13 25,
    115 1 1 5 5 19 61, 131 1 3 7 11 23 15 103, 137 1 3 7 13 13 15 69, 143 1 1 3 13 7 35 63,
    145 1 3 5 9 1 25 53, 157 1 3 1 13 9 35 107, 167 1 3 1 5 27 61 31, 171 1 1 5 11 19 41 61,
    185 1 3 5 3 3 13 69, 191 1 1 7 13 1 19 1, 193 1 3 7 5 13 19 59, 203 1 1 3 9 25 29 41,
    211 1 3 5 13 23 1 55, 213 1 3 7 3 13 59 17
"""
COORDINATES = 32
BITS = 32
#: Tells these numbers from those of the sequences, whose streams have one number less.
_SUBSTREAM = (Stream.PROMPTS, 0, 0)


class Points:
    """The points of `count` prompts from the `first` on. Each call uses up further coordinates."""

    def __init__(self, seed: int, first: int, count: int) -> None:
        self.first, self.count = first, count
        self._key = np.random.SeedSequence(seed, spawn_key=_SUBSTREAM).generate_state(1, np.uint64)
        self._even, self._plain = 0, COORDINATES

    def uniform(self, coordinates: int) -> Floats:
        """(coordinates, prompts), inside (0, 1). The first coordinates are spread most evenly."""
        even = np.arange(self._even, min(self._even + coordinates, COORDINATES))
        self._even += len(even)
        if len(even) == coordinates:
            return self._scrambled(even)
        return np.vstack([self._scrambled(even), self.plain(coordinates - len(even))])

    def normal(self, coordinates: int) -> Floats:
        from scipy.special import ndtri

        return ndtri(self.uniform(coordinates))

    def plain(self, coordinates: int) -> Floats:
        """Like `uniform`, but independent from prompt to prompt."""
        self._plain += coordinates
        chosen = np.arange(self._plain - coordinates, self._plain)
        return _unit(self._hashes(chosen, self.first, self.count), 52)

    def _hashes(self, coordinates: Array, start: int, count: int) -> NDArray[np.uint64]:
        keys = _splitmix(self._key, coordinates.astype(np.uint64))
        return _splitmix(keys[:, None], np.arange(start, start + count, dtype=np.uint64))

    def _scrambled(self, coordinates: Array) -> Floats:
        start, skipped = divmod(self.first, BATCHES)
        numbers = np.arange(start, -(-(self.first + self.count) // BATCHES))
        keys, shifts = np.split(self._hashes(coordinates, 0, 2 * BATCHES)[:, None], 2, axis=2)
        digits = _mirrored(_scramble(sobol_digits(numbers)[coordinates, :, None], keys))
        # Random digits after the point's own make each number exactly uniform.
        values = digits + _unit(shifts, 52 - BITS)
        values = values.reshape(len(coordinates), len(numbers) * BATCHES)
        return values[:, skipped : skipped + self.count] * 2.0**-BITS


def sobol_digits(numbers: Array) -> NDArray[np.uint32]:
    """(COORDINATES, points): these points, with the first digit as the lowest bit."""
    used = np.arange(int(numbers.max()).bit_length())
    bits = (numbers >> used[:, None] & 1).astype(np.uint32)
    return np.bitwise_xor.reduce(_directions()[:, used, None] * bits, axis=1)


@cache
def _directions() -> NDArray[np.uint32]:
    rows = [[1] * BITS]
    for entry in DIRECTIONS.split(","):
        polynomial, *row = map(int, entry.split())
        degree = len(row)
        while len(row) < BITS:
            following = row[-degree]
            for back in range(1, degree + 1):
                following ^= (polynomial >> (degree - back) & 1) * row[-back] << back
            row.append(following)
        rows.append(row)
    return _mirrored(np.array(rows, np.uint32) << np.arange(BITS, dtype=np.uint32)[::-1])


def _scramble(digits: NDArray[np.uint32], keys: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """Owen's scramble by a hash (Burley, 2020; Vegdahl's constants, 2021).

    Each digit is flipped by those before it. The key that is added makes the result uniform, and
    the steps after it are one to one.
    """
    digits = (digits ^ digits * 0x3D20ADEA) + keys.astype(np.uint32)
    digits *= (keys >> BITS).astype(np.uint32) | 1
    digits ^= digits * 0x05526C56
    digits ^= digits * 0x53A22864
    return digits


def _mirrored(words: Array) -> NDArray[np.uint32]:
    """With their bits in the opposite order."""
    words = words.byteswap()
    for width, mask in ((4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        words = words >> width & mask | (words & mask) << width
    return words


def _splitmix(keys: Array, positions: Array) -> NDArray[np.uint64]:
    """What the generator SplitMix64 gives at these positions."""
    state = keys + (positions + 1) * 0x9E3779B97F4A7C15
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> shift
        state *= factor
    return state ^ state >> 31


def _unit(hashes: NDArray[np.uint64], bits: int) -> Floats:
    return ((hashes >> (64 - bits)).view(np.int64) + 0.5) * 2.0**-bits
