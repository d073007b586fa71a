# Snakemake finds this profile by itself. On keys that both set, it overrides --profile.
scheduler: greedy
logger: dualicl
# A failure stops only what depends on it.
keep-going: true
# A rule's plan is new whenever its outputs are out of date, so the other triggers add nothing.
rerun-triggers: [mtime]
# Each job locks its own folder and writes atomically, so the same command resumes after a kill.
nolock: true
ignore-incomplete: true
keep-incomplete: true
