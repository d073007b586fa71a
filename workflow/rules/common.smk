import atexit
import os
import shlex
import signal
import sys
from pathlib import Path

from snakemake.logging import logger
from snakemake.settings.types import RerunTrigger

# In a checkout, run the code beside this file, wherever the package was installed from.
SOURCE = Path(workflow.basedir, "src")
if (SOURCE / "dualicl").is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")]))

from dualicl.core.errors import StudyError
from dualicl.pipeline import failures
from dualicl.pipeline.run import Run, check_not_repeated
from dualicl.pipeline.signals import pass_on_stop_signals
from dualicl.pipeline.terminal import Terminal
from dualicl.pipeline.watch import Watch
from dualicl.plan.costs import cost, is_large_evaluation, request

TERMINAL = Terminal()


def leave(status, message):
    """Snakemake would add a traceback to an exception, and its own lines to an exit."""
    TERMINAL.say(message, error=True)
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
    OUTPUT = workflow.output_settings
    # A dry run lists every job by itself.
    CORES = workflow.resource_settings.cores or workflow.resource_settings.local_cores or 1
    PENDING = or_exit(RUN.schedule, None if OUTPUT.dryrun else CORES)
    OVERVIEW = RUN.overview(PENDING)
    for notice in RUN.pipeline.notices:
        print(f"dualicl: {notice}", file=sys.stderr, flush=True)
    if OUTPUT.dryrun:
        # Last, where the list of jobs does not bury it.
        atexit.register(print, OVERVIEW, file=sys.stderr)
    IS_CALM = not (OUTPUT.dryrun or OUTPUT.verbose or OUTPUT.printshellcmds)
    if IS_CALM:
        TERMINAL.hush(logger)


def start(logs):
    global STOP_SIGNALS, WATCH
    or_exit(RUN.start)
    STOP_SIGNALS = pass_on_stop_signals()
    TERMINAL.say(OVERVIEW)
    if IS_CALM and logs:
        TERMINAL.divert(Path(logs[0]), logger)
    WATCH = Watch(RUN, TERMINAL, CORES)


def finish(errors):
    WATCH.stop()
    if STOP_SIGNALS:
        name = STOP_SIGNALS[0]
        TERMINAL.say(f"dualicl: stopped by {name}; the same command goes on from here", error=True)
        sys.exit(128 + signal.Signals[name])
    lines, succeeded = or_exit(RUN.conclude, errors)
    TERMINAL.conclude(lines, succeeded)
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


def priority_of(wildcards):
    return RUN.priority(wildcards.key)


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
