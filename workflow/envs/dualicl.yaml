# For --software-deployment-method conda. Otherwise the jobs run in Snakemake's own environment.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r ${DUALICL_ROOT}/requirements.lock
      - ${DUALICL_ROOT}
