"""A printed formula beside the truth, at one setting."""

from typing import Literal, NamedTuple


class Comparison(NamedTuple):
    """The statement claims ``true <relation> printed``. Judging that is left to the caller."""

    source: str
    statement: str
    relation: Literal["<=", "=="]
    #: What the formula gives; under a key that ends in `_corrected`, the corrected formula.
    printed: float
    #: Computed without the formula.
    true: float
    #: The absolute numerical error of `true`, rounding included.
    error: float
    setting: str
