rule bounds:
    """Computes the theorems' bounds, and the diagnosis: retrieval, ascent and the crossover."""
    input:
        plan=plan("bounds"),
        prompts=read_by("bounds", rules.data.output.prompts),
    output:
        bounds=directory("_work/bounds/{experiment}.parquet"),
    log:
        "_work/logs/bounds/{experiment}.log",
    threads: threads_of("bounds")
    localrule: True
    priority: priority_of("bounds")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN
