"""Where the Snakefile, the profiles and the studies that come with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
#: A wheel carries them inside the package; an editable install finds them in its checkout.
ROOT = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent.parent
#: Holds the further studies and, in a folder of each study's name, the files that it includes.
STUDIES = "workflow/studies"


def studies() -> dict[str, Path]:
    further = sorted((ROOT / STUDIES).glob("*.yaml"))
    return {"paper": ROOT / "config.yaml"} | {path.stem: path for path in further}
