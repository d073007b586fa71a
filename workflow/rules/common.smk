import atexit
import os
import shlex
import sys
from pathlib import Path

from snakemake.logging import logger
from snakemake.settings.types import Quietness

# In a checkout, run the code beside this file, wherever the package was installed from.
SOURCE = Path(workflow.basedir, "src")
if (SOURCE / "dualicl").is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")]))

from dualicl.core.errors import StudyError
from dualicl.plan.costs import announce, cost, is_large_evaluation, request
from dualicl.pipeline.run import Run


def or_exit(action, *arguments):
    """Bad input ends the run with its one message; Snakemake would add a traceback."""
    try:
        return action(*arguments)
    except StudyError as error:
        print(f"dualicl: {error}", file=sys.stderr, flush=True)
        os._exit(2)


# The study is parsed here, not by `configfile:`, which would merge it with the default one.
RUN = or_exit(
    Run.from_command_line,
    workflow.overwrite_configfiles or [Path(workflow.basedir, "config.yaml")],
    workflow.config_settings.config or {},
)
if workflow.is_main_process:
    RUN.unmark_damaged()
    for notice in RUN.pipeline.notices:
        print(f"dualicl: {notice}", file=sys.stderr, flush=True)
    if workflow.output_settings.dryrun:
        # Last, where the list of jobs does not bury it.
        atexit.register(print, announce(RUN.pending(), len(RUN.pipeline.jobs)), file=sys.stderr)
    if Quietness.RULES in (workflow.output_settings.quiet or ()):
        # Jobs report themselves by name, which leaves nothing for these lines to add.
        CHATTER = ("Select jobs to", "Execute ", "Finished jobid")
        logger.addFilter(lambda record: not str(record.msg).startswith(CHATTER))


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


PYTHON = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
PUBLISH = f"{PYTHON} -m dualicl.pipeline.publish {RUN.manifest_path}"


def command(stage):
    return f"{PYTHON} -m dualicl.job store/{stage}/{{wildcards.key}} --threads {{threads}}"
