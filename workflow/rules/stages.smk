wildcard_constraints:
    key="[0-9a-f]+",


rule data:
    """Draws the evaluation prompts that all predictors share."""
    output:
        "store/data/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule train:
    """Pretrains a transformer on fresh samples from the world."""
    input:
        needs,
    output:
        "store/train/{key}/done",
    threads: threads_for
    resources:
        # Left to follow `threads`, this would be capped by --cores on the login node.
        cpus_per_task=requested("cpus_per_task"),
        gpu=requested("gpu"),
        mem_mb=requested("mem_mb"),
        runtime=requested("runtime"),
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


# Snakemake keeps whole rules off a cluster, not single jobs, so this one stage has two rules.
ruleorder: evaluate > evaluate_large


rule evaluate:
    """Runs the exact posterior, or a model, on the stored prompts."""
    input:
        needs,
    output:
        "store/evaluate/{key}/done",
    wildcard_constraints:
        key=keys_except(is_large_evaluation),
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule evaluate_large:
    """The same, where it is worth a cluster job of its own."""
    input:
        needs,
    output:
        "store/evaluate/{key}/done",
    threads: threads_for
    resources:
        cpus_per_task=requested("cpus_per_task"),
        gpu=requested("gpu"),
        mem_mb=requested("mem_mb"),
        runtime=requested("runtime"),
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule implied:
    """Fits the prior that a predictor's answers imply."""
    input:
        needs,
    output:
        "store/implied/{key}/done",
    threads: threads_for
    resources:
        cpus_per_task=requested("cpus_per_task"),
        gpu=requested("gpu"),
        mem_mb=requested("mem_mb"),
        runtime=requested("runtime"),
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule compare:
    """Scores one predictor's stored answers in text against others'."""
    input:
        needs,
    output:
        "store/compare/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule bounds:
    """Computes a theorem."""
    input:
        needs,
    output:
        "store/bounds/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule diagnose:
    """Finds the retrieved group, the ascent, the best k and the crossover."""
    output:
        "store/diagnose/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule table:
    """Gathers an experiment's scores into its result tables."""
    input:
        needs,
    output:
        "store/table/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule figure:
    """Reads tables and draws."""
    input:
        needs,
    output:
        "store/figure/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule claims:
    """Gives each of an experiment's claims its verdict."""
    input:
        needs,
    output:
        "store/claims/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND


rule report:
    """Writes an experiment's tables and numbers for a paper, and its part of the report."""
    input:
        needs,
    output:
        "store/report/{key}/done",
    localrule: True
    priority: priority_of
    params:
        job=job_arguments,
    shell:
        COMMAND
