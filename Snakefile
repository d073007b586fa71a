# The dualicl pipeline. A job's identity is in its path, store/<stage>/<key>/, so Snakemake only
# schedules; docs/architecture.md says why.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/report.smk"


rule all:
    """Publishes results/. It has no output, so it always runs."""
    input:
        ancient([*RUN.targets(), *REPORTED]),
    default_target: True
    localrule: True
    shell:
        PUBLISH


include: "workflow/rules/stages.smk"


onstart:
    RUN.start()
    logger.info(announce(RUN.pending(), len(RUN.pipeline.jobs)))


onsuccess:
    results = Path("results").absolute()
    print(f"\nThe results are in {results}\nStart with {results / 'report.html'}", flush=True)
