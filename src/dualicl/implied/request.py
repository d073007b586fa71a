"""The key `implied_prior` of an experiment: whose prior to fit, and how."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.spec import Count, Spec, Unkeyed
from dualicl.results.selection import Names


class PriorRequest(Spec):
    """Whose prior to fit, and how. A name, or a list of names, stands for `of`."""

    #: The predictors whose prior is fitted.
    of: Annotated[Names, Unkeyed]
    #: The fitted prior's number of groups, at most 24. By default, the number that held-out prompts
    #: choose.
    groups: Count | None = None
    #: How many of the experiment's prompts the fit uses, at most. It needs 20 or more.
    prompts: Count = 1000
    #: For coins and chains: also fit a factor by which each older symbol counts for less.
    discount: bool = False


def _written_short(given: Any) -> Any:
    return given if isinstance(given, Mapping | PriorRequest) else {"of": given}


AnyPriorRequest = Annotated[
    PriorRequest,
    BeforeValidator(_written_short, json_schema_input_type=str | list[str] | PriorRequest),
]
