"""Imports a user's modules from their source, and keeps them apart from everyone else's."""

import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

_HOMES = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])


def is_installed(path: Path) -> bool:
    """Whether it belongs to Python, to a library or to this package."""
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_library or any(map(path.resolve().is_relative_to, _HOMES))


class Imports:
    """Another model's folder, or a library of ours, may have a module of the same name."""

    def __init__(self, folders: Sequence[str], names: Sequence[str]) -> None:
        self.path, self.libraries = [*folders, *sys.path], set(sys.path) - set(folders)
        self.packages = {name.partition(".")[0] for name in names}
        self.modules: dict[str, ModuleType] = {}

    @contextmanager
    def visible(self) -> Iterator[None]:
        before, usual = set(sys.modules), SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            """Python would trust bytecode if the source's size and second are as before."""
            path = Path(loader.path)
            if is_installed(path):
                return usual(loader, name)
            package = name.partition(".")[0]
            places = (Path(root, package).absolute() for root in set(sys.path) - self.libraries)
            if any(path.with_suffix("").is_relative_to(place) for place in places):
                self.packages.add(package)
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        sys.modules.update({name: self.modules[name] for name in self.modules.keys() - before})
        ours, sys.path[:] = sys.path[:], self.path
        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            SourceFileLoader.get_code = usual  # type: ignore[method-assign]
            own = self.packages - before
            for name in sys.modules.keys() - before:
                if name in self.modules or name.partition(".")[0] in own:
                    self.modules[name] = sys.modules.pop(name)
            added = [entry for entry in sys.path if entry not in (*self.path, *ours)]
            self.path = sys.path[:]
            sys.path[:] = [*ours, *(entry for entry in added if is_installed(Path(entry)))]
