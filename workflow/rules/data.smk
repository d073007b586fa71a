rule data:
    """Draws the prompts that an experiment's predictors share: a part for each swept setting."""
    input:
        plan=plan("data"),
    output:
        prompts=directory("_work/prompts/{experiment}.parquet"),
    log:
        "_work/logs/data/{experiment}.log",
    localrule: True
    priority: priority_of("data")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN
