"""Runs what was planned: a rule's batch, by its plan file, or a job, by its folder in the store."""

import argparse
import gc
import sys
from pathlib import Path

from dualicl.core.errors import JobError
from dualicl.pipeline import failures, worker
from dualicl.pipeline.signals import end_quietly_on_interrupt


def main() -> None:
    gc.disable()  # until a job's code is loaded: imports make many objects and no garbage
    end_quietly_on_interrupt()
    parser = argparse.ArgumentParser(prog="python -m dualicl.job", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="a plan file, or store/<stage>/<key>")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    try:
        succeeded = all(
            (worker.run_plan if path.suffix == ".json" else worker.run_job)(path, arguments.threads)
            for path in arguments.paths
        )
    except (OSError, JobError) as error:
        sys.exit(f"dualicl: {failures.explain(error)}")
    gc.freeze()  # collecting torch's objects on the way out would take as long as many a job
    sys.exit(not succeeded)


if __name__ == "__main__":
    main()
