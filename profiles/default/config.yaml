# Snakemake finds this profile by itself. On keys that both set, it overrides --profile.
scheduler: greedy
# A failure stops only what depends on it.
keep-going: true
rerun-triggers: [mtime]
# Each job locks its own folder and writes atomically, so the same command resumes after a kill.
nolock: true
ignore-incomplete: true
