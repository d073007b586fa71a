"""Pack a study, your files, its results and its trained models into one zip for a co-author.

With no STUDY, it is the study that ran last in the folder, with that run's --set and --scale.
Data sets and language models are left out. A key or an absolute path in a file is refused.
"""

from argparse import ArgumentParser, Namespace
from contextlib import chdir
from pathlib import Path

from dualicl.bundle.archive import write_bundle
from dualicl.cli.shared.study import add_study_options, settings, study_file
from dualicl.pipeline.ledger import RESULTS, Ledger
from dualicl.plan.pipeline import plan
from dualicl.plan.study import read_study


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", metavar="STUDY", help="a file, or a shipped study")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default="bundle.zip",
        metavar="FILE",
        help="default: bundle.zip",
    )
    add_study_options(parser)


def main(arguments: Namespace) -> None:
    output = arguments.output.absolute()
    if output.suffix.lower() != ".zip" or output.is_dir():
        raise ValueError(f"name a file that ends in .zip, and not {arguments.output}")
    if not (arguments.directory / RESULTS).is_dir():
        raise ValueError(
            f"there are no results in {arguments.directory.absolute()}; run a study first"
        )
    last = Ledger.read(arguments.directory / RESULTS).command
    file = study_file(arguments) if arguments.study or not last else None
    with chdir(arguments.directory):
        chosen, overrides = settings(arguments), arguments.set
        ran = Path(last["study"]).resolve() if last else None
        if ran and (file is None or file.resolve() == ran):
            # The experiments that the last run left out are in results/ all the same.
            chosen = {key: v for key, v in last["settings"].items() if key != "only"} | chosen
            earlier = [change for change in last["set"] if not change.startswith("only=")]
            overrides = [
                c for c in earlier if c.partition("=")[0] not in settings(arguments)
            ] + overrides
        left_out = write_bundle(
            plan(read_study(file or Path(ran or ""), chosen, overrides)), output
        )
    print(*left_out, f"Wrote {output} ({output.stat().st_size / 1e6:,.1f} MB)", sep="\n")
