"""Writes docs/reference/ from the source code. `make docs` runs it."""

from pathlib import Path

from dualicl.plan.reference import reference_pages

FOLDER = Path(__file__).parent / "reference"


def main() -> None:
    pages = reference_pages()
    FOLDER.mkdir(exist_ok=True)
    for path in FOLDER.glob("*.md"):
        if path.name not in pages:
            path.unlink()
    for name, text in pages.items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
