"""Copies the pages, and the files that they link to, into build/pages. `make site` runs it.

The pages link to files outside docs/, and MkDocs reads only one folder.
"""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "build" / "pages"
#: The path of a relative link or an image, without its anchor.
LINK = re.compile(r'(?:\]\(|<img src=")([\w./-]+)[)#"]')


def copy(file: Path) -> None:
    """A link that leads to no file is left for MkDocs to report."""
    target = PAGES / file.relative_to(ROOT)
    if target.exists() or not file.is_file():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)
    if file.suffix == ".md":
        for link in LINK.findall(file.read_text(encoding="utf-8")):
            copy((file.parent / link).resolve())


if __name__ == "__main__":
    shutil.rmtree(PAGES, ignore_errors=True)
    for start in (ROOT / "README.md", ROOT / "docs" / "site.css", *ROOT.glob("docs/**/*.md")):
        copy(start)
