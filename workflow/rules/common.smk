import os
import shlex
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# In a checkout, run the code beside this file, wherever the package was installed from.
ROOT = Path(str(workflow.current_basedir)).parents[1]
if (ROOT / "src" / "dualicl").is_dir():
    sys.path.insert(0, str(ROOT / "src"))
    paths = filter(None, [sys.path[0], os.getenv("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), DUALICL_ROOT=str(ROOT))

from dualicl.nn.gpu_locks import SLOTS
from dualicl.pipeline.session import Session

IS_MODULE = not ROOT.samefile(workflow.basedir)
# The study is parsed by dualicl, since `configfile:` would merge it with the default one.
NAMED = [] if IS_MODULE else workflow.overwrite_configfiles
SESSION = Session(
    files=NAMED or [ROOT / "config.yaml"],
    config=config if IS_MODULE else workflow.config_settings.config or {},
    cores=workflow.resource_settings.cores or workflow.resource_settings.local_cores or 1,
    output=workflow.output_settings if workflow.is_main_process else None,
    is_forced=lambda batch: is_forced(batch),
    is_module=IS_MODULE,
)

USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if USES_CONDA else shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
# With -P, a user's random.py in the working directory does not replace Python's.
RUN_PLAN = f"{PYTHON} -P -m dualicl.job {{input.plan:q}} --threads {{threads}} > {{log:q}} 2>&1"

# `--resources gpu=N` counts cards. Small trainings share them, so they are counted in slots.
CARDS = workflow.global_resources.get("gpu").value
if CARDS and not workflow.global_resources.get("gpu_slots").value:
    workflow.register_resource("gpu_slots", SLOTS * CARDS)


wildcard_constraints:
    experiment=SESSION.pattern("experiment"),
    figure=SESSION.pattern("figure"),
    key="[0-9a-f]+",


def plan(rule):
    return lambda wildcards: SESSION.plan_file(bool(workflow.execution_settings), rule, *wildcards)


def read_by(rule, outputs):
    """Those of another rule's `outputs` that a batch of `rule` reads."""
    return lambda wildcards: SESSION.read_by(outputs, rule, *wildcards)


def priority_of(rule):
    def priority(wildcards):
        # Snakemake asks this last, and only of jobs that are due.
        if workflow.execution_settings and workflow.local_exec and not IS_MODULE:
            # Under its limit on submissions, each job that ends adds a wake-up every second for good.
            workflow.scheduling_settings.max_jobs_per_timespan = None
        if SESSION.start_as_module():
            workflow.iocache.clear()  # it has listed the results that were just withdrawn
        return SESSION.priority(rule, *wildcards)

    return priority


def threads_of(rule):
    return lambda wildcards: SESSION.threads(rule, *wildcards)


def request(rule, resource):
    def amount(wildcards, attempt):
        can_share = bool(CARDS) and workflow.local_exec
        return getattr(SESSION.request(rule, wildcards.key, attempt, can_share), resource)

    return amount


def is_forced(batch):
    """By -R, -f or -F. Such a batch computes again, whatever the store has."""
    asked, rule = workflow.dag_settings, getattr(rules, batch.rule)
    named = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
    wildcards = dict(zip(("experiment", "figure"), batch.wildcards), key=batch.wildcards[0])
    own = [rule.rule.name, *(file.format(**wildcards) for file in rule.output)]
    return asked.forceall or not set(own).isdisjoint(map(os.path.relpath, named))
