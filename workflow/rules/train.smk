rule train:
    """Pretrains one network, on samples from its world and never on the test prompts."""
    input:
        plan=plan("train"),
        init=read_by("train", "_work/models/{key}.safetensors"),
    output:
        model="_work/models/{key}.safetensors",
    log:
        "_work/logs/train/{key}.log",
    threads: threads_of("train")
    resources:
        # Left to follow `threads`, this would be capped by --cores on the login node.
        cpus_per_task=request("train", "cpus_per_task"),
        gpu=request("train", "gpu"),
        gpu_slots=request("train", "gpu_slots"),
        mem_mb=request("train", "mem_mb"),
        runtime=request("train", "runtime"),
    priority: priority_of("train")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN
