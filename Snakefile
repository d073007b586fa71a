# The dualicl pipeline. A job's identity is in its path, store/<stage>/<key>/, so Snakemake only
# schedules; docs/architecture.md says why.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/report.smk"


rule all:
    """It has no output, so it always runs; and then one of the handlers below publishes."""
    input:
        everything,
    default_target: True
    localrule: True
    shell:
        "true"


include: "workflow/rules/stages.smk"


onstart:
    start(log)


onsuccess:
    finish(errors=False)


onerror:
    finish(errors=True)
