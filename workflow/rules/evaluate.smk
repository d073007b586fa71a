rule evaluate_large:
    """Scores one predictor that is worth a cluster job: a large network, a language model or yours."""
    input:
        plan=plan("evaluate_large"),
        prompts=read_by("evaluate_large", rules.data.output.prompts),
        models=read_by("evaluate_large", rules.train.output.model),
        answers=read_by("evaluate_large", "_work/large_scores/{key}.parquet"),
    output:
        scores="_work/large_scores/{key}.parquet",
    log:
        "_work/logs/evaluate_large/{key}.log",
    threads: threads_of("evaluate_large")
    resources:
        cpus_per_task=request("evaluate_large", "cpus_per_task"),
        gpu=request("evaluate_large", "gpu"),
        gpu_slots=request("evaluate_large", "gpu_slots"),
        mem_mb=request("evaluate_large", "mem_mb"),
        runtime=request("evaluate_large", "runtime"),
    priority: priority_of("evaluate_large")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN


rule evaluate:
    """Scores the Bayes predictor, the baselines and the small networks on the prompts."""
    input:
        plan=plan("evaluate"),
        prompts=rules.data.output.prompts,
        models=read_by("evaluate", rules.train.output.model),
        answers=read_by("evaluate", rules.evaluate_large.output.scores),
    output:
        scores=directory("_work/scores/{experiment}.parquet"),
    log:
        "_work/logs/evaluate/{experiment}.log",
    threads: threads_of("evaluate")
    localrule: True
    priority: priority_of("evaluate")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN


rule implied:
    """Fits the prior that one predictor's answers imply."""
    input:
        plan=plan("implied"),
        prompts=read_by("implied", rules.data.output.prompts),
        models=read_by("implied", rules.train.output.model),
        answers=read_by("implied", rules.evaluate_large.output.scores),
    output:
        priors="_work/priors/{key}.parquet",
    log:
        "_work/logs/implied/{key}.log",
    threads: threads_of("implied")
    resources:
        cpus_per_task=request("implied", "cpus_per_task"),
        gpu=request("implied", "gpu"),
        gpu_slots=request("implied", "gpu_slots"),
        mem_mb=request("implied", "mem_mb"),
        runtime=request("implied", "runtime"),
    priority: priority_of("implied")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN
