"""A laboratory for the theory of in-context learning.

The public names load on first use, so that a job imports only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dualicl.api import posterior
    from dualicl.worlds.linear_mixture import LinearMixture

_HOMES = {
    "LinearMixture": "dualicl.worlds.linear_mixture",
    "posterior": "dualicl.api",
}
__all__ = ["LinearMixture", "posterior"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dualicl' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
