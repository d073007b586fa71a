"""Which files a study names, and where each goes in a bundle."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.context import DATASETS
from dualicl.core.spec import specs_within
from dualicl.datasets.catalogue import LINES, SETS
from dualicl.llm.model import Model
from dualicl.pipeline.ledger import RESULTS
from dualicl.plan.experiment import Experiment
from dualicl.plan.study import Study
from dualicl.usercode import copies
from dualicl.usercode.code import UserCode
from dualicl.usercode.files import UserFile
from dualicl.usercode.sources import package_root

STUDY, OUTSIDE = "study.yaml", "files"
#: The bundle's own names. A user's file that has one goes to `OUTSIDE`.
TAKEN = (STUDY, "BUNDLE.md", "bundle.json", "versions.txt", store.STORE.name, RESULTS.name)


def settled(path: str | Path) -> Path:
    """Absolute, and through no link but perhaps the file itself, which keeps its name."""
    path = Path(os.path.normpath(Path(path).absolute()))
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def specs_of(experiment: Experiment) -> Iterator[Any]:
    return specs_within([(p.world, p.prompts, p.predictors) for p in experiment.points])


class Places:
    """Files beside the study keep their places. Each other folder becomes ``files/<number>``."""

    def __init__(self, study: Study) -> None:
        self.main, *included = map(settled, study.written.documents)
        self.home = self.main.parent
        given = study.settings.data
        self.data = (self.home / Path(given).expanduser() if given else DATASETS).resolve()
        # The public sets alone, if the study lies among them; and any set may be a link.
        public = {*SETS, *(lines.folder for lines in LINES.values()), "omniglot"}
        is_shared = self.home.is_relative_to(self.data)
        sets = [e for e in self.data.glob("*") if e.name in public or not is_shared]
        self._data_sets = {way: DATASETS / e.name for e in sets for way in (e, e.resolve())}
        specs = [spec for each in study.experiments.values() for spec in specs_of(each)]
        code = [spec for spec in specs if isinstance(spec, UserCode)]
        #: Each file of code, with each thing that it reads.
        self.reading = {
            (settled(own.location), settled(file.location))
            for spec in specs
            for file in getattr(spec, "depends", ())
            for own in dict(spec).values()
            if isinstance(own, UserCode)
        }
        #: The folders of language models.
        self.models = {
            settled(s.folder.location) for s in specs if isinstance(s, Model) and s.folder
        }
        #: All that the study reads, but for its own files.
        self.named = {settled(spec.location) for spec in specs if isinstance(spec, UserFile)}
        self.named |= {settled(path) for spec in code for path in spec.sources.files.values()}
        for weights in [path for path in self.named if path.suffix == ".safetensors"]:
            beside = (weights.with_name(name) for name in (copies.INDEX, copies.FOLDER))
            self.named |= set(beside) if weights.with_name(copies.INDEX).exists() else set()

        outside = [path for path in (*self.named, *included) if not self._stays(path)]
        roots = {package_root(p) if p.suffix == ".py" else p.parent for p in outside}
        #: Where the user's code was seen to read files that a bundle cannot hold.
        self.outside: set[Path] = set()
        self.roots = sorted(root for root in roots if not roots & set(root.parents))

    def _stays(self, path: Path) -> bool:
        inside = path.relative_to(self.home).parts if path.is_relative_to(self.home) else TAKEN
        return self.is_data_set(path) or not inside or inside[0] not in TAKEN

    def is_data_set(self, path: Path) -> bool:
        return self._among_data_sets(path) is not None

    def _among_data_sets(self, path: Path) -> Path | None:
        ways = (part.resolve() / path.relative_to(part) for part in (path, *path.parents))
        found = (
            place / way.relative_to(folder)
            for way in ways
            for folder, place in self._data_sets.items()
            if way.is_relative_to(folder)
        )
        return next(found, None)

    def of(self, path: Path) -> Path | None:
        """Its path in the bundle; None if it is nowhere near a file that the study names."""
        if path == self.main:
            return Path(STUDY)
        if place := self._among_data_sets(path):
            return place
        if self._stays(path):
            return path.relative_to(self.home)
        for number, root in enumerate(self.roots, start=1):
            if path.is_relative_to(root):
                return Path(OUTSIDE, str(number)) / path.relative_to(root)
        return None

    def folders(self) -> list[str]:
        """Those of this machine, which nothing in a bundle may name. The longest come first."""
        found = {self.home, self.data, Path.cwd(), Path.home(), *self.roots, *self.outside}
        return sorted((str(folder) for folder in found if folder.name), key=len, reverse=True)
