# The dualicl pipeline:  data, train → evaluate, bounds → table → figure, claims → report.
#
# Each rule's `plan` lists the jobs of store/ that it stands for, and is new whenever its outputs
# are out of date. The rule computes what the store lacks, and links or copies the rest.
# docs/architecture.md says why.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


rule all:
    input:
        "results/report.html",
    default_target: True
    localrule: True


include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/bounds.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/report.smk"


onstart:
    SESSION.start()


onsuccess:
    SESSION.finish()


onerror:
    SESSION.finish(errors=True)
