"""Hashes of what source code means: comments, docstrings and layout do not count."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = "dualicl"
SOURCE_ROOT = Path(__file__).parents[2]


def digest(data: object) -> str:
    text = json.dumps(data, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def syntax_digest(tree: ast.AST) -> str:
    return digest(_canonical(tree))


def _canonical(node: object) -> object:
    """Like `ast.dump`, but equal across Python versions, which differ in their empty fields."""
    if isinstance(node, list):
        return [_canonical(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: _canonical(value) for name, value in ast.iter_fields(node) if value is not None}
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def _is_docstring(node: object) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def imported_names(tree: ast.AST) -> Iterator[str]:
    """Every dotted name that may be an imported module, inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def module_path(module: str) -> Path | None:
    """The file of one of our modules. The top package only re-exports, and is left out."""
    if not module.startswith(f"{PACKAGE}."):
        return None
    stem = SOURCE_ROOT.joinpath(*module.split("."))
    # Listing the folder tells `Ridge` from `ridge.py` on file systems that ignore case.
    if stem.parent.is_dir() and f"{stem.name}.py" in _file_names(stem.parent):
        return stem.with_suffix(".py")
    return stem / "__init__.py" if (stem / "__init__.py").is_file() else None


@cache
def _file_names(folder: Path) -> frozenset[str]:
    return frozenset(path.name for path in folder.iterdir())


@cache
def _source(module: str) -> bytes:
    path = module_path(module)
    return path.read_bytes() if path else b""


@cache
def _source_digest(module: str) -> str:
    return hashlib.sha256(_source(module)).hexdigest()


def bytes_digest(modules: Iterable[str]) -> str:
    """Far quicker than `fingerprints`: if this is unchanged, so are they."""
    return digest([_source_digest(module) for module in modules])


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    tree = ast.parse(_source(module), filename=str(module_path(module)))
    names = {*imported_names(tree), module.rpartition(".")[0]}
    return syntax_digest(tree), frozenset(name for name in names if module_path(name))


def fingerprints(modules: Iterable[str], without: tuple[str, ...] = ()) -> dict[str, str]:
    """The digests of `modules` and of every module of ours that they import, at any depth.

    The walk does not enter the modules and packages that are named in `without`.
    """
    found: dict[str, str] = {}
    waiting = set(modules)
    while waiting:
        module = waiting.pop()
        if any(f"{module}.".startswith(f"{name}.") for name in without):
            continue
        found[module], imports = _read(module)
        waiting |= imports - found.keys()
    return dict(sorted(found.items()))
