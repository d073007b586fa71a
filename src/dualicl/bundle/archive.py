"""Writes a study, its files and its results into one zip that reruns elsewhere."""

import platform
import re
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import dualicl
from dualicl.bundle import privacy
from dualicl.bundle.places import Places, settled, specs_of
from dualicl.bundle.results import copy_results, current_experiments
from dualicl.bundle.seen import copy_reads
from dualicl.bundle.sources import copy_files, copy_study
from dualicl.llm.model import Server
from dualicl.pipeline.ledger import Ledger
from dualicl.plan.pipeline import Pipeline
from dualicl.results.markup import as_markdown
from dualicl.store.atomic import replacing, write_json, write_text

FORMAT = "bundle/1"
GUIDE = """# {title}

Open `results/report.html`. With dualicl {version}, in this folder:

```python
import dualicl

dualicl.load_results("results/{example}")
```

`dualicl run` computes the results again from `study.yaml`. It takes the trained models from
`results/weights/`; delete that folder to train them again too. It also runs any Python files that
the study names, so read those first.

`versions.txt` has the libraries that were installed when this was packed, in pip's format, and each
experiment's `provenance.json` those that made its results.
"""


def write_bundle(pipeline: Pipeline, path: Path) -> list[str]:
    """Of the results in the current folder. It returns a sentence on each thing left out."""
    study, names = pipeline.study, current_experiments(pipeline, Ledger.read())
    places = Places(study)
    for named in places.named & set(settled(path).parents):
        raise ValueError(
            f"the study depends on all of {named}, so write the bundle elsewhere, with -o"
        )
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        copy_study(study, places, folder)
        jobs = (job for name in names for job in pipeline.sections[name].jobs().values())
        left_out = [*copy_files(places, folder), *copy_reads(jobs, places, folder)]
        left_out += copy_results(pipeline, names, places, folder)
        versions = {"dualicl": dualicl.__version__, "python": platform.python_version()}
        about = {"format": FORMAT, "experiments": names, "versions": versions, "left_out": left_out}
        write_json(folder / "bundle.json", about)
        write_text(folder / "versions.txt", _pins())
        guide = GUIDE.format(
            title=as_markdown(study.title), version=dualicl.__version__, example=names[0]
        )
        write_text(folder / "BUNDLE.md", guide + "".join(f"\n- {line}" for line in left_out) + "\n")

        specs = (spec for each in study.experiments.values() for spec in specs_of(each))
        privacy.check(folder, places, {s.key_variable for s in specs if isinstance(s, Server)})
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            replacing(path) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as zipped,
        ):
            for file in sorted(file for file in folder.rglob("*") if file.is_file()):
                zipped.write(file, file.relative_to(folder))
    return left_out


def _pins() -> str:
    """Of our own requirements, with those of the extras that are installed."""
    lines = set()
    with suppress(metadata.PackageNotFoundError):  # it runs from a checkout
        for requirement in metadata.requires("dualicl") or ():
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(metadata.PackageNotFoundError):
                if not re.search(r"extra == .dev.", requirement):
                    lines.add(f"{name}=={metadata.version(name).partition('+')[0]}\n")
    return "".join(sorted(lines))
