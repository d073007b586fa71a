# Printed statements that need a correction (docs/differences.md).

define:
  - &many {smoke: 200, laptop: 50000}

experiments:
  printed_formulas:
    description: >
      Printed formulas beside their true values, from exact distributions, quadrature or dense
      conditioning. This world, whose only task is the prompts', also tests Theorem 5.1's strictness.
    world: {kind: linear_mixture, mu: [[1]], w: [[1]], sigma_mu: 0, sigma_w: 0}
    prompts: {kind: fixed_task, mu: [1], w: [1], k: [1000000], count: 200}
    bounds: [printed_statements, theorem_5_1]
    diagnosis: false
    figures: {}
    claims:
      strict:
        source: Theorem 5.1, as printed
        says: For large k the risk is strictly below the bound.
        kind: below
        left: bayes.risk
        right: theorem_5_1.risk
        strict: true
      eq_12: &eq_12
        source: Eq. 12, as printed
        says: As printed, Eq. 12 gives the posterior mean of mu.
        kind: close
        left: printed_statements.eq_12_true
        right: printed_statements.eq_12_stated
        within: 1e-6
      eq_12_corrected:
        <<: *eq_12
        source: Eq. 12, corrected
        says: As corrected, Eq. 12 gives the posterior mean of mu.
        left: printed_statements.eq_12_corrected_true
        right: printed_statements.eq_12_corrected_stated
      eq_19: &eq_19
        source: Eq. 19, as printed
        says: As printed, Eq. 19 gives the toy model's weights.
        kind: close
        left: printed_statements.eq_19_true
        right: printed_statements.eq_19_stated
        within: 1e-6
      eq_19_corrected:
        <<: *eq_19
        source: Eq. 19, corrected
        says: As corrected, Eq. 19 gives the toy model's weights.
        left: printed_statements.eq_19_corrected_true
        right: printed_statements.eq_19_corrected_stated
      k_2_first_pair: &k_2_first_pair
        source: Appendix K.2, first pair, as printed
        says: As printed, K.2's first pair bounds the chi-squared tail.
        kind: below
        left: printed_statements.k_2_first_pair_true
        right: printed_statements.k_2_first_pair_stated
      k_2_first_pair_corrected:
        <<: *k_2_first_pair
        source: Appendix K.2, first pair, corrected
        says: As corrected, K.2's first pair bounds the chi-squared tail.
        left: printed_statements.k_2_first_pair_corrected_true
        right: printed_statements.k_2_first_pair_corrected_stated
      k_2_symmetric: &k_2_symmetric
        source: Appendix K.2, symmetric form, as printed
        says: As printed, K.2's symmetric form bounds the chi-squared tail.
        kind: below
        left: printed_statements.k_2_symmetric_true
        right: printed_statements.k_2_symmetric_stated
      k_2_symmetric_corrected:
        <<: *k_2_symmetric
        source: Appendix K.2, symmetric form, corrected
        says: As corrected, K.2's symmetric form bounds the chi-squared tail.
        left: printed_statements.k_2_symmetric_corrected_true
        right: printed_statements.k_2_symmetric_corrected_stated
      k_3: &k_3
        source: Appendix K.3, as printed
        says: As printed, K.3 bounds the tail of the mean noise's norm.
        kind: below
        left: printed_statements.k_3_true
        right: printed_statements.k_3_stated
      k_3_corrected:
        <<: *k_3
        source: Appendix K.3, corrected
        says: As corrected, K.3 bounds the tail of the mean noise's norm.
        left: printed_statements.k_3_corrected_true
        right: printed_statements.k_3_corrected_stated
      lemma_k_1_mean: &lemma_k_1_mean
        source: Lemma K.1, mean, as printed
        says: As printed, Lemma K.1 bounds the mean noise.
        kind: below
        left: printed_statements.lemma_k_1_mean_true
        right: printed_statements.lemma_k_1_mean_stated
      lemma_k_1_mean_corrected:
        <<: *lemma_k_1_mean
        source: Lemma K.1, mean, corrected
        says: As corrected, Lemma K.1 bounds the mean noise.
        left: printed_statements.lemma_k_1_mean_corrected_true
        right: printed_statements.lemma_k_1_mean_corrected_stated
      lemma_k_1_mean_in_proofs: &lemma_k_1_mean_in_proofs
        source: Lemma K.1, mean as the proofs use it, as printed
        says: As printed, the form of Lemma K.1 in the proofs bounds the mean noise.
        kind: below
        left: printed_statements.lemma_k_1_mean_in_proofs_true
        right: printed_statements.lemma_k_1_mean_in_proofs_stated
      lemma_k_1_mean_in_proofs_corrected:
        <<: *lemma_k_1_mean_in_proofs
        source: Lemma K.1, mean as the proofs use it, corrected
        says: As corrected, the form of Lemma K.1 in the proofs bounds the mean noise.
        left: printed_statements.lemma_k_1_mean_in_proofs_corrected_true
        right: printed_statements.lemma_k_1_mean_in_proofs_corrected_stated
      lemma_k_1_upper: &lemma_k_1_upper
        source: Lemma K.1, U, as printed
        says: As printed, Lemma K.1's U bounds the largest eigenvalue.
        kind: below
        left: printed_statements.lemma_k_1_upper_true
        right: printed_statements.lemma_k_1_upper_stated
      lemma_k_1_upper_corrected:
        <<: *lemma_k_1_upper
        source: Lemma K.1, U, corrected
        says: As corrected, Lemma K.1's U bounds the largest eigenvalue.
        left: printed_statements.lemma_k_1_upper_corrected_true
        right: printed_statements.lemma_k_1_upper_corrected_stated
      lemma_6_2_factor: &lemma_6_2_factor
        source: Lemma 6.2, as printed
        says: As printed, Lemma 6.2 bounds the exact risk under zero labels.
        kind: below
        left: printed_statements.lemma_6_2_factor_true
        right: printed_statements.lemma_6_2_factor_stated
      lemma_6_2_factor_corrected:
        <<: *lemma_6_2_factor
        source: Lemma 6.2, corrected
        says: As corrected, Lemma 6.2 bounds the exact risk under zero labels.
        left: printed_statements.lemma_6_2_factor_corrected_true
        right: printed_statements.lemma_6_2_factor_corrected_stated
      icosahedron: &icosahedron
        source: Appendix B.1, the code's 12 centres, as released
        says: As released, each of the 12 centres has an icosahedron's five neighbours.
        kind: close
        left: printed_statements.icosahedron_true
        right: printed_statements.icosahedron_stated
        within: 1e-6
      icosahedron_corrected:
        <<: *icosahedron
        source: Appendix B.1, the code's 12 centres, corrected
        says: As corrected, each of the 12 centres has an icosahedron's five neighbours.
        left: printed_statements.icosahedron_corrected_true
        right: printed_statements.icosahedron_corrected_stated

  printed_table_2:
    description: Table 2 for d = 3 with its entries of ±1 as printed, not scaled to unit norm.
    world:
      kind: linear_mixture
      mu: [[1, 1, 1], [-1, -1, -1], [1, -1, -1]]
      w: [[-1, -1, -1], [1, 1, 1], [-1, 1, 1]]
      sigma_mu: 0.05
      sigma_w: 0.05
      sigma_y: 2
    prompts:
      kind: fixed_task
      mu_group: 1
      w_group: 2
      k: {to: 1024, spacing: doubling}
      count: *many
    figures: {}
    claims:
      unscaled_ascent:
        source: Table 2, as printed
        says: With the printed entries, the risk is higher at k = 8 than at k = 0.
        kind: below
        left: {of: bayes.risk, k: 0}
        right: {of: bayes.risk, k: 8}

  printed_theorem_5_2:
    description: >
      A prior on which the printed Theorem 5.2 promises an ascent, because its rule picks group 1,
      while group 2 is retrieved and the risk only falls.
    world:
      kind: linear_mixture
      mu: [[1, 0, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0]]
      w: [[0.6, 0.8, 0, 0, 0, 0, 0, 0], [0, 0.6, 0.8, 0, 0, 0, 0, 0]]
      weights: [0.9, 0.1]
      delta: 1e-8
    prompts:
      kind: fixed_task
      mu_group: 1
      w: [0, 1, 0, 0, 0, 0, 0, 0]
      tau_x: 0.5
      k: {to: 1024, spacing: doubling}
      count: *many
    bounds: [theorem_5_2]
    figures: {}
    claims:
      printed_conclusion:
        source: Theorem 5.2, as printed
        says: Where the printed theorem promises an ascent, there is one.
        kind: below
        left: theorem_5_2.printed_ascent_predicted
        right: diagnosis.ascends
      conclusion:
        source: Theorem 5.2, corrected
        says: On the same prior, the corrected theorem promises no ascent that is not there.
        kind: below
        left: theorem_5_2.ascent_predicted
        right: diagnosis.ascends
