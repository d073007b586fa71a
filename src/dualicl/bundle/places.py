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
from dualicl.pipeline.publish import RESULTS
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
        specs = [spec for each in study.experiments.values() for spec in specs_of(each)]
        code = [spec for spec in specs if isinstance(spec, UserCode)]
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
        self.roots = sorted(root for root in roots if not roots & set(root.parents))

    def _stays(self, path: Path) -> bool:
        inside = path.relative_to(self.home).parts if path.is_relative_to(self.home) else TAKEN
        return self.is_data_set(path) or not inside or inside[0] not in TAKEN

    def is_data_set(self, path: Path) -> bool:
        """Whatever is in the folder of data sets or, if the study is there too, the public ones."""
        public = (*SETS, *(lines.folder for lines in LINES.values()), "omniglot")
        is_shared = self.home.is_relative_to(self.data)
        folders = [self.data / name for name in public] if is_shared else [self.data]
        return any(path.is_relative_to(folder) for folder in folders)

    def of(self, path: Path) -> Path | None:
        """Its path in the bundle; None if it is nowhere near a file that the study names."""
        if path == self.main:
            return Path(STUDY)
        if self.is_data_set(path):
            return DATASETS / path.relative_to(self.data)
        if self._stays(path):
            return path.relative_to(self.home)
        for number, root in enumerate(self.roots, start=1):
            if path.is_relative_to(root):
                return Path(OUTSIDE, str(number)) / path.relative_to(root)
        return None

    def folders(self) -> list[str]:
        """Those of this machine, which nothing in a bundle may name. The longest come first."""
        found = {self.home, self.data, Path.cwd(), Path.home(), *self.roots}
        return sorted((str(folder) for folder in found if folder.name), key=len, reverse=True)
