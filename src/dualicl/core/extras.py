"""Checks, without importing them, that the libraries of an optional extra are installed."""

from importlib.util import find_spec


def is_installed(module: str) -> bool:
    return find_spec(module) is not None


def require(extra: str, *modules: str) -> None:
    """Raise ValueError, naming the remedy, if one of `modules` is missing."""
    if missing := [module for module in modules if not is_installed(module)]:
        raise ValueError(f"this needs {' and '.join(missing)}: pip install 'dualicl[{extra}]'")
