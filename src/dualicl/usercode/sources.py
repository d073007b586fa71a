"""Reads a user's Python file, and those beside it that it imports, without running any."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import dualicl
from dualicl.core.spec import suggest
from dualicl.store.fingerprint import PACKAGE, digest, imported_names, module_path, syntax_digest

MAX_SOURCE_BYTES = 5_000_000


class Sources(NamedTuple):
    """A file and all that it imports from the user's own folders, at any depth."""

    #: Module name -> file; the first is the file itself.
    files: dict[str, Path]
    trees: dict[str, ast.Module]

    def digest(self) -> str:
        """Blind to comments and layout, and to the name and the place of the first file."""
        (_, first), *others = ((name, syntax_digest(tree)) for name, tree in self.trees.items())
        return digest([first, dict(others)])

    def uses_own_path(self) -> bool:
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        return any(isinstance(node, ast.Name) and node.id == "__file__" for node in nodes)

    def our_modules(self) -> tuple[str, ...]:
        """The parts of this package that the code uses, which its results depend on too."""
        names = set()
        for tree in self.trees.values():
            names |= set(imported_names(tree))
            names |= {ast.unparse(n) for n in ast.walk(tree) if isinstance(n, ast.Attribute)}
        public = [name for name in dir(dualicl) if f"{PACKAGE}.{name}" in names]
        names |= {getattr(dualicl, name).__module__ for name in public}
        return tuple(sorted(name for name in names if module_path(name)))


def package_root(file: Path) -> Path:
    """The folder from which `file` is imported: its own, or the one above its package."""
    folder = file.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def read_sources(file: Path, folders: Sequence[Path]) -> Sources:
    first = ".".join(file.relative_to(package_root(file)).with_suffix("").parts)
    sources, waiting = Sources({}, {}), [(first, file)]
    while waiting:
        name, path = waiting.pop()
        if name in sources.files:
            continue
        sources.files[name], sources.trees[name] = path, _parse(path)
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for imported in {package, *_imports(sources.trees[name], package)}:
            waiting += _find(imported, folders)
    return sources


def _parse(path: Path) -> ast.Module:
    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise ValueError(f"{path} is past the limit of {MAX_SOURCE_BYTES:,} bytes")
        return ast.parse(path.read_bytes(), filename=str(path))
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except SyntaxError as error:
        line = f", line {error.lineno}" if error.lineno else ""
        raise ValueError(f"{path}{line}: not valid Python: {error.msg}") from None


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    yield from imported_names(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            parts = package.split(".")
            base = ".".join(filter(None, [*parts[: len(parts) - node.level + 1], node.module]))
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _find(name: str, folders: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """The user's files that importing `name` runs: each enclosing package's, and its own."""
    parts = name.split(".")
    if not all(part.isidentifier() for part in parts[:1]) or parts[0] == PACKAGE:
        return
    for end in range(1, len(parts) + 1):
        stems = [folder.joinpath(*parts[:end]) for folder in folders]
        candidates = (p for stem in stems for p in (stem / "__init__.py", Path(f"{stem}.py")))
        if path := next((path for path in candidates if path.is_file()), None):
            yield ".".join(parts[:end]), path


def check_defined(tree: ast.Module, name: str, file: Path) -> None:
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    bound = set(defined)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias):
            bound.add(getattr(node, "asname", None) or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    if not bound & {name, "*"}:
        hint = f"; {suggest(name, defined)}" if defined else ""
        raise ValueError(f"{file} does not define '{name}'{hint}")


def written_signature(tree: ast.Module, name: str) -> inspect.Signature | None:
    """The signature of a plain top-level function; None where only running the file can tell."""
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name]
    assigned = any(
        isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        for node in ast.walk(tree)
    )
    if len(found) != 1 or assigned or found[0].decorator_list:
        return None
    given, kinds = found[0].args, inspect.Parameter
    if given.vararg or given.kwarg:
        return None
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    groups = (
        (positional, defaults, kinds.POSITIONAL_OR_KEYWORD),
        (given.kwonlyargs, given.kw_defaults, kinds.KEYWORD_ONLY),
    )
    return inspect.Signature(
        [
            inspect.Parameter(argument.arg, kind, default=default or kinds.empty)
            for arguments, values, kind in groups
            for argument, default in zip(arguments, values, strict=True)
        ]
    )
