rule report:
    """Puts the study together: the page, every verdict, LaTeX's macros and the provenance."""
    input:
        plan=plan("report"),
        figures=[rules.figure.output.png.format(**each) for each in SESSION.figures],
        sections=expand(rules.claims.output.section, experiment=SESSION.experiments),
    output:
        page=update("results/report.html"),
        claims=report(update("results/claims.parquet"), category="Claims"),
        macros=update("results/numbers.tex"),
        provenance=[update(f"results/{name}/provenance.json") for name in SESSION.experiments],
    log:
        "_work/logs/report.log",
    localrule: True
    priority: priority_of("report")
    conda:
        "../envs/dualicl.yaml"
    shell:
        RUN_PLAN
