import atexit
import os
import shlex
import signal
import sys
from pathlib import Path

from snakemake.logging import logger
from snakemake.settings.types import Quietness, RerunTrigger

# In a checkout, run the code beside this file, wherever the package was installed from.
SOURCE = Path(workflow.basedir, "src")
if (SOURCE / "dualicl").is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")]))

from dualicl.core.errors import StudyError
from dualicl.pipeline import failures
from dualicl.pipeline.run import Run, check_not_repeated
from dualicl.pipeline.signals import pass_on_stop_signals
from dualicl.plan.costs import cost, is_large_evaluation, request


def leave(status, message):
    """Snakemake would add a traceback to an exception, and its own lines to an exit."""
    print(message, file=sys.stderr, flush=True)
    os._exit(status)


def or_exit(action, *arguments):
    try:
        return action(*arguments)
    except (StudyError, OSError) as error:
        leave(2, f"dualicl: {failures.explain(error)}")
    except KeyboardInterrupt:
        leave(130, "dualicl: interrupted")


if workflow.is_main_process:
    or_exit(check_not_repeated, sys.argv)
# The study is parsed here, not by `configfile:`, which would merge it with the default one.
RUN = or_exit(
    Run.from_command_line,
    workflow.overwrite_configfiles or [Path(workflow.basedir, "config.yaml")],
    workflow.config_settings.config or {},
)
if workflow.is_main_process:
    # A dry run lists every job by itself.
    CORES = workflow.resource_settings.cores or workflow.resource_settings.local_cores or 1
    PENDING = or_exit(RUN.schedule, None if workflow.output_settings.dryrun else CORES)
    OVERVIEW = RUN.overview(PENDING)
    for notice in RUN.pipeline.notices:
        print(f"dualicl: {notice}", file=sys.stderr, flush=True)
    if workflow.output_settings.dryrun:
        # Last, where the list of jobs does not bury it.
        atexit.register(print, OVERVIEW, file=sys.stderr)
    if Quietness.RULES in (workflow.output_settings.quiet or ()):
        # Jobs report themselves, and their failures, which leaves nothing for these lines to add.
        CHATTER = ("Select jobs to", "Execute ", "Finished jobid", "RuleException:\nCalledProcess")
        logger.addFilter(lambda record: not str(record.msg).startswith(CHATTER))


def start():
    global STOP_SIGNALS
    or_exit(RUN.start)
    STOP_SIGNALS = pass_on_stop_signals()
    logger.info(OVERVIEW)


def finish(errors):
    if STOP_SIGNALS:
        name = STOP_SIGNALS[0]
        print(f"dualicl: stopped by {name}; the same command goes on from here", file=sys.stderr)
        sys.exit(128 + signal.Signals[name])
    lines, succeeded = or_exit(RUN.conclude, errors)
    print("", *lines, sep="\n", flush=True)
    if not succeeded:
        sys.exit(1)


def everything(wildcards):
    # A finished batch's command differs from run to run. If that triggered a rerun, Snakemake would
    # skip all jobs after it. The setting exists only once the Snakefile has been read.
    workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])
    return ancient([*RUN.targets(), *REPORTED])


def needs(wildcards):
    # Without ancient(), a touched input would rerun everything after it.
    return ancient(or_exit(RUN.inputs, wildcards.key))


def threads_for(wildcards):
    return cost(or_exit(RUN.job, wildcards.key)).threads


def requested(name):
    def amount(wildcards, attempt):
        return getattr(request(or_exit(RUN.job, wildcards.key), attempt), name)

    return amount


def keys_except(excluded):
    """A wildcard constraint: any key but those of the jobs for which `excluded` holds."""
    keys = [key for key, job in RUN.pipeline.jobs.items() if excluded(job)]
    return "".join(f"(?!{key})" for key in keys) + "[0-9a-f]+"


def job_arguments(wildcards):
    return or_exit(RUN.arguments, wildcards.key)


PYTHON = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
COMMAND = f"{PYTHON} -m dualicl.job {{params.job}} --threads {{threads}}"
