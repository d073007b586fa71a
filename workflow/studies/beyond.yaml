# Whole distributions, general priors, Markov chains and implied priors: docs/beyond.md.
#
#   dualicl run beyond
title: Beyond the mean
seed: 0

include:
  - beyond/distributions.yaml  # calibration, and the tests that need no prior
  - beyond/chains.yaml  # the two modes in Markov chains
  - beyond/anisotropy.yaml  # and under full covariances
  - beyond/implied_priors.yaml  # which prior a predictor acts on
