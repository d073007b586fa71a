"""The key `implied_prior` of an experiment: whose prior to fit, and how."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.spec import Count, Spec, Unkeyed
from dualicl.results.selection import Names


class PriorRequest(Spec):
    #: The predictors.
    of: Annotated[Names, Unkeyed]
    #: By default, held-out prompts choose the number.
    groups: Count | None = None
    #: How many of the experiment's prompts it uses.
    prompts: Count = 1000
    #: For symbols: whether old ones may count for less, by a factor that is fitted too.
    discount: bool = False


def _written_short(given: Any) -> Any:
    return given if isinstance(given, Mapping | PriorRequest) else {"of": given}


AnyPriorRequest = Annotated[
    PriorRequest,
    BeforeValidator(_written_short, json_schema_input_type=str | list[str] | PriorRequest),
]
