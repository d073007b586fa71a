# For `snakemake --report`, which collects the declared outputs that are marked for it. In any
# other run these files stay undeclared, or Snakemake would delete them and judge them by age.
REPORTED = RUN.reported() if any(word.startswith("--report") for word in sys.argv) else {}

if REPORTED:

    rule published:
        """The figures and tables in results/."""
        input:
            ancient(RUN.targets()),
        output:
            [report(path, category=category) for path, category in REPORTED.items()],
        localrule: True
        run:
            RUN.conclude()
