"""Public text classification sets, by name. With several, scores are means over them."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.errors import MissingData
from dualicl.core.spec import BadKeyError, Unkeyed, suggest
from dualicl.datasets.catalogue import SETS, Wording
from dualicl.datasets.loading import find, read_set
from dualicl.readers.examples import Example
from dualicl.results.selection import Names, one_or_many
from dualicl.usercode.files import UserFile, user_file
from dualicl.worlds.shared.labelled import Labelled


@lru_cache(maxsize=32)
def _read(name: str, files: tuple[UserFile, ...]) -> tuple[list[Example], list[Example]]:
    return read_set(name, [Path(file.location) for file in files])


class Dataset(Labelled):
    """Of several sets, those that are missing are left out, and the results say so."""

    kind: Literal["dataset"] = "dataset"
    #: The sets, as named in ``data/README.md``. ``dualicl fetch`` downloads them.
    name: Names
    #: Filled in by planning.
    files: SkipJsonSchema[dict[str, tuple[UserFile, ...]]] = {}  # noqa: RUF012 (pydantic copies defaults)
    missing: SkipJsonSchema[Annotated[tuple[str, ...], Unkeyed]] = ()

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None or "name" not in values:
            return values
        files, missing = {}, []
        names = one_or_many(values["name"])
        if not names:
            raise BadKeyError("name", "the list is empty")
        for name in names:
            if not isinstance(name, str) or name not in SETS:
                raise BadKeyError("name", f"there is no data set {name!r}; {suggest(name, SETS)}")
        for name in sorted(set(names)):
            try:
                files[name] = tuple(user_file(path, None) for path in find(name, context.data))
                _read(name, files[name])
            except MissingData as absence:
                missing.append(str(absence))
        if not files:
            raise MissingData(*missing)
        return values | {"name": list(files), "files": files, "missing": missing}

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.name

    @property
    def notices(self) -> tuple[str, ...]:
        return self.missing

    def splits(self, task: str) -> tuple[list[Example], list[Example]]:
        return _read(task, self.files[task])

    def wording(self, task: str) -> Wording:
        return SETS[task].natural
