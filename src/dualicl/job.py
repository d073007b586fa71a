"""Runs planned jobs, with or without Snakemake: ``python -m dualicl.job store/data/<key>``."""

import argparse
import sys
from pathlib import Path

from dualicl.pipeline.signals import end_quietly_on_interrupt


def main() -> None:
    end_quietly_on_interrupt()
    parser = argparse.ArgumentParser(prog="python -m dualicl.job", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="store/<stage>/<key>")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--batch", action="store_true", help="go on after a failure, and end with status 0"
    )
    arguments = parser.parse_args()
    from dualicl.pipeline import failures, worker  # slow, and so after Ctrl-C is provided for

    try:
        if arguments.batch:
            worker.run_batch(arguments.folders)
        elif not all(worker.run_alone(folder, arguments.threads) for folder in arguments.folders):
            sys.exit(1)
    except OSError as error:
        sys.exit(f"dualicl: {failures.explain(error)}")


if __name__ == "__main__":
    main()
