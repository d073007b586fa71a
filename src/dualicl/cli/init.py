"""Write a commented starter study, a model to edit, and the schema for your editor."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dualicl.cli.shared import shipped
from dualicl.cli.shared.study import DEFAULT_STUDY
from dualicl.plan.schema import study_schema
from dualicl.store.atomic import write_json, write_text

STARTER = Path(__file__).parent / "starter"
SCHEMA = "study.schema.json"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: here")
    parser.add_argument(
        "--from",
        dest="shipped",
        choices=list(shipped.studies()),
        help="start from a copy of a shipped study",
    )
    parser.add_argument("--force", action="store_true", help="overwrite files that exist")


def main(arguments: Namespace) -> None:
    folder = arguments.folder
    if study := arguments.shipped:
        topics = sorted((shipped.ROOT / shipped.STUDIES / study).glob("*.[yp]*"))  # YAML, Python
        sources = {DEFAULT_STUDY: shipped.studies()[study]}
        sources |= {f"{study}/{topic.name}": topic for topic in topics}
    else:
        sources = {name: STARTER / name for name in (DEFAULT_STUDY, "my_model.py")}
    for name in sources:
        if (folder / name).exists() and not arguments.force:
            raise ValueError(f"{folder / name} exists; name another folder, or add --force")
    for name, source in sources.items():
        text = source.read_text(encoding="utf-8").replace(f"- {shipped.STUDIES}/", "- ")
        if name.endswith(".yaml"):
            text = f"# yaml-language-server: $schema={'../' * name.count('/')}{SCHEMA}\n{text}"
        write_text(folder / name, text)
    write_json(folder / SCHEMA, study_schema())
    print(f"Wrote {', '.join([*sources, SCHEMA])} in {folder.absolute()}")
    print(f"Next{'' if folder == Path() else ', in that folder'}: dualicl run")
