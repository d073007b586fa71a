# With update(), Snakemake deletes nothing in results/, where a file may be the user's by now.


rule table:
    """Gathers an experiment's scores and bounds into its result tables."""
    input:
        plan=plan("table"),
        models=read_by("table", rules.train.output.model),
        scores=read_by("table", rules.evaluate.output.scores),
        large_scores=read_by("table", rules.evaluate_large.output.scores),
        priors=read_by("table", rules.implied.output.priors),
        bounds=read_by("table", rules.bounds.output.bounds),
    output:
        curves=report(update("results/{experiment}/curves.parquet"), category="{experiment}"),
    log:
        "_work/logs/table/{experiment}.log",
    localrule: True
    priority: priority_of("table")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN


rule figure:
    """Draws one figure, from the tables alone."""
    input:
        plan=plan("figure"),
        curves=rules.table.output.curves,
    output:
        png=report(update("results/{experiment}/{figure}.png"), category="{experiment}"),
        pdf=update("results/{experiment}/{figure}.pdf"),
        svg=update("results/{experiment}/{figure}.svg"),
        csv=update("results/{experiment}/{figure}.csv"),
    log:
        "_work/logs/figure/{experiment}/{figure}.log",
    localrule: True
    priority: priority_of("figure")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN


rule claims:
    """Gives the claims their verdicts, and writes the tables and numbers for a paper."""
    input:
        plan=plan("claims"),
        curves=rules.table.output.curves,
    output:
        section=update("results/{experiment}/section.json"),
    log:
        "_work/logs/claims/{experiment}.log",
    localrule: True
    priority: priority_of("claims")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN


# Which further files an experiment has depends on its study. These two rules make them targets.
use rule table as other_table with:
    input:
        plan=plan("table"),
        curves=rules.table.output.curves,
    output:
        update("results/{experiment}/{name,(?!curves)[a-z]+}.parquet"),
    log:
        "_work/logs/table/{experiment}/{name}.log",


use rule claims as paper_table with:
    input:
        plan=plan("claims"),
        section=rules.claims.output.section,
    output:
        update("results/{experiment}/tables/{name}"),
    log:
        "_work/logs/claims/{experiment}/{name}.log",
