"""Say what `dualicl run` would compute, why, at what cost, and what its claims can decide."""

from argparse import ArgumentParser, Namespace
from contextlib import chdir
from tempfile import TemporaryDirectory

from dualicl.cli.shared.study import STUDY_HELP, add_study_options, settings, study_file
from dualicl.pipeline.conclusion import overview
from dualicl.pipeline.ledger import RESULTS
from dualicl.pipeline.reasons import Baseline
from dualicl.pipeline.run import Run
from dualicl.plan.costs import cost, duration
from dualicl.plan.resolution import resolutions
from dualicl.plan.reuse import continuable
from dualicl.report.layout import WEIGHTS
from dualicl.usercode.reads import begin_run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", metavar="STUDY", help=STUDY_HELP)
    add_study_options(parser)


def main(arguments: Namespace) -> None:
    study = study_file(arguments)
    begin_run()
    # A folder that a run has yet to make is as good as an empty one.
    with (
        TemporaryDirectory() as empty,
        chdir(arguments.directory if arguments.directory.is_dir() else empty),
    ):
        run = Run.from_command_line([study], {"set": arguments.set, **settings(arguments)})
        pending, baseline = run.pending(), Baseline(run.origin)
        if pending and baseline.origin:
            last = baseline.origin
            print(f"Compared with the last finished run of {last.study} at scale {last.scale}:")
        relatives = continuable(pending)
        for job in pending:
            time, reason = duration(max(cost(job).core_seconds, 1)), baseline.reason(job)
            if (RESULTS / WEIGHTS / job.key).is_dir():
                reason = f"not trained, but copied from {RESULTS / WEIGHTS}"
            elif job in relatives:
                other, shared = max(relatives[job].items(), key=lambda item: item[1])
                reason += f"; it goes on from {other}, which shares its first {shared:,} steps"
            print(f"{job.stage:<8} {time:>7}  {job.label}  <- {reason}")
        for name, section in run.pipeline.sections.items():
            if section.claims in pending:
                for claim, words in resolutions(section.experiment):
                    print(f"The claim {name}.{claim} {words}.")
        print(*run.pipeline.notices, *overview(pending, [*run.pipeline.jobs.values()]), sep="\n")
