"""A user's function that gives the whole distribution of a real label.

It is a kind of its own because every further key of `python` goes to the function.
"""

from typing import ClassVar, Literal

from dualicl.predictors.python import Python


class PythonDistribution(Python):
    kind: Literal["python_distribution"] = "python_distribution"  # type: ignore[assignment]
    gives_distribution: ClassVar[bool] = True
