title: Misprints
description: >
  A few printed formulas and settings are wrong as they stand. Each is tested as printed, where it
  is expected to fail. The other parts of this page use the corrected forms.

define:
  - &many {smoke: 200, laptop: 50000}

experiments:
  printed_formulas:
    title: Printed formulas
    description: >
      Printed formulas beside their true values, from exact distributions, quadrature or dense
      conditioning. The facts below give each formula and its setting. The experiment's world has
      one task, that of the prompts, and tests whether Theorem 5.1 is strict.
    world: {kind: linear_mixture, mu: [[1]], w: [[1]], sigma_mu: 0, sigma_w: 0}
    prompts: {kind: fixed_task, mu: [1], w: [1], k: [1000000], count: 200}
    bounds: [printed_statements, theorem_5_1]
    diagnosis: false
    figures: {}
    claims:
      strict:
        source: Theorem 5.1, as printed
        about: misprint
        says: For large k the risk is strictly below the bound.
        kind: below
        left: bayes.risk
        right: theorem_5_1.risk
        strict: true
      eq_12: &eq_12
        source: Eq. 12, as printed
        about: misprint
        says: As printed, Eq. 12 gives the posterior mean of μ.
        kind: close
        left: {of: printed_statements.eq_12_true, called: the posterior mean}
        right: {of: printed_statements.eq_12_stated, called: the printed formula}
        within: 1e-6
      eq_12_corrected:
        <<: *eq_12
        source: Eq. 12, corrected
        about: correction
        says: As corrected, Eq. 12 gives the posterior mean of μ.
        left: {of: printed_statements.eq_12_corrected_true, called: the posterior mean}
        right: {of: printed_statements.eq_12_corrected_stated, called: the corrected formula}
      eq_19: &eq_19
        source: Eq. 19, as printed
        about: misprint
        says: As printed, Eq. 19 gives the toy model's weights.
        kind: close
        left: {of: printed_statements.eq_19_true, called: the true weight}
        right: {of: printed_statements.eq_19_stated, called: the printed formula}
        within: 1e-6
      eq_19_corrected:
        <<: *eq_19
        source: Eq. 19, corrected
        about: correction
        says: As corrected, Eq. 19 gives the toy model's weights.
        left: {of: printed_statements.eq_19_corrected_true, called: the true weight}
        right: {of: printed_statements.eq_19_corrected_stated, called: the corrected formula}
      k_2_first_pair: &k_2_first_pair
        source: Appendix K.2, first pair, as printed
        about: misprint
        says: As printed, K.2's first pair bounds the chi-squared tail.
        kind: below
        left: {of: printed_statements.k_2_first_pair_true, called: the true probability}
        right: {of: printed_statements.k_2_first_pair_stated, called: the printed bound}
      k_2_first_pair_corrected:
        <<: *k_2_first_pair
        source: Appendix K.2, first pair, corrected
        about: correction
        says: As corrected, K.2's first pair bounds the chi-squared tail.
        left: {of: printed_statements.k_2_first_pair_corrected_true, called: the true probability}
        right: {of: printed_statements.k_2_first_pair_corrected_stated, called: the corrected bound}
      k_2_symmetric: &k_2_symmetric
        source: Appendix K.2, symmetric form, as printed
        about: misprint
        says: As printed, K.2's symmetric form bounds the chi-squared tail.
        kind: below
        left: {of: printed_statements.k_2_symmetric_true, called: the true probability}
        right: {of: printed_statements.k_2_symmetric_stated, called: the printed bound}
      k_2_symmetric_corrected:
        <<: *k_2_symmetric
        source: Appendix K.2, symmetric form, corrected
        about: correction
        says: As corrected, K.2's symmetric form bounds the chi-squared tail.
        left: {of: printed_statements.k_2_symmetric_corrected_true, called: the true probability}
        right: {of: printed_statements.k_2_symmetric_corrected_stated, called: the corrected bound}
      k_3: &k_3
        source: Appendix K.3, as printed
        about: misprint
        says: As printed, K.3 bounds the tail of the mean noise's norm.
        kind: below
        left: {of: printed_statements.k_3_true, called: the true probability}
        right: {of: printed_statements.k_3_stated, called: the printed bound}
      k_3_corrected:
        <<: *k_3
        source: Appendix K.3, corrected
        about: correction
        says: As corrected, K.3 bounds the tail of the mean noise's norm.
        left: {of: printed_statements.k_3_corrected_true, called: the true probability}
        right: {of: printed_statements.k_3_corrected_stated, called: the corrected bound}
      lemma_k_1_mean: &lemma_k_1_mean
        source: Lemma K.1, mean, as printed
        about: misprint
        says: As printed, Lemma K.1 bounds the mean noise.
        kind: below
        left: {of: printed_statements.lemma_k_1_mean_true, called: the true probability}
        right: {of: printed_statements.lemma_k_1_mean_stated, called: the printed bound}
      lemma_k_1_mean_corrected:
        <<: *lemma_k_1_mean
        source: Lemma K.1, mean, corrected
        about: correction
        says: As corrected, Lemma K.1 bounds the mean noise.
        left: {of: printed_statements.lemma_k_1_mean_corrected_true, called: the true probability}
        right: {of: printed_statements.lemma_k_1_mean_corrected_stated, called: the corrected bound}
      lemma_k_1_mean_in_proofs: &lemma_k_1_mean_in_proofs
        source: Lemma K.1, mean as the proofs use it, as printed
        about: misprint
        says: As printed, the form of Lemma K.1 in the proofs bounds the mean noise.
        kind: below
        left: {of: printed_statements.lemma_k_1_mean_in_proofs_true, called: the true probability}
        right: {of: printed_statements.lemma_k_1_mean_in_proofs_stated, called: the printed bound}
      lemma_k_1_mean_in_proofs_corrected:
        <<: *lemma_k_1_mean_in_proofs
        source: Lemma K.1, mean as the proofs use it, corrected
        about: correction
        says: As corrected, the form of Lemma K.1 in the proofs bounds the mean noise.
        left:
          of: printed_statements.lemma_k_1_mean_in_proofs_corrected_true
          called: the true probability
        right:
          of: printed_statements.lemma_k_1_mean_in_proofs_corrected_stated
          called: the corrected bound
      lemma_k_1_upper: &lemma_k_1_upper
        source: Lemma K.1, U, as printed
        about: misprint
        says: As printed, Lemma K.1's U bounds the largest eigenvalue.
        kind: below
        left: {of: printed_statements.lemma_k_1_upper_true, called: the true probability}
        right: {of: printed_statements.lemma_k_1_upper_stated, called: the printed bound}
      lemma_k_1_upper_corrected:
        <<: *lemma_k_1_upper
        source: Lemma K.1, U, corrected
        about: correction
        says: As corrected, Lemma K.1's U bounds the largest eigenvalue.
        left: {of: printed_statements.lemma_k_1_upper_corrected_true, called: the true probability}
        right:
          of: printed_statements.lemma_k_1_upper_corrected_stated
          called: the corrected bound
      lemma_6_2_factor: &lemma_6_2_factor
        source: Lemma 6.2, as printed
        about: misprint
        says: As printed, Lemma 6.2 bounds the exact risk under zero labels.
        kind: below
        left: {of: printed_statements.lemma_6_2_factor_true, called: the exact risk}
        right: {of: printed_statements.lemma_6_2_factor_stated, called: the printed bound}
      lemma_6_2_factor_corrected:
        <<: *lemma_6_2_factor
        source: Lemma 6.2, corrected
        about: correction
        says: As corrected, Lemma 6.2 bounds the exact risk under zero labels.
        left: {of: printed_statements.lemma_6_2_factor_corrected_true, called: the exact risk}
        right:
          of: printed_statements.lemma_6_2_factor_corrected_stated
          called: the corrected bound
      icosahedron: &icosahedron
        source: Appendix B.1, the code's 12 centres, as released
        about: misprint
        says: As released, each of the 12 centres has an icosahedron's five neighbours.
        kind: close
        left: {of: printed_statements.icosahedron_true, called: the number of nearest neighbours}
        right: {of: printed_statements.icosahedron_stated, called: an icosahedron's}
        within: 1e-6
      icosahedron_corrected:
        <<: *icosahedron
        source: Appendix B.1, the code's 12 centres, corrected
        about: correction
        says: As corrected, each of the 12 centres has an icosahedron's five neighbours.
        left:
          of: printed_statements.icosahedron_corrected_true
          called: the number of nearest neighbours
        right: {of: printed_statements.icosahedron_corrected_stated, called: an icosahedron's}

  printed_table_2:
    title: Table 2 as printed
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
        about: misprint
        says: With the printed entries, the risk is higher at k = 8 than at k = 0.
        kind: below
        left: {of: bayes.risk, k: 0}
        right: {of: bayes.risk, k: 8}

  printed_theorem_5_2:
    title: Theorem 5.2 as printed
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
        about: misprint
        says: Where the printed theorem promises an ascent, there is one.
        kind: below
        left: theorem_5_2.printed_ascent_predicted
        right: diagnosis.ascends
      conclusion:
        source: Theorem 5.2, corrected
        about: correction
        says: On the same prior, the corrected theorem promises no ascent that is not there.
        kind: below
        left: theorem_5_2.ascent_predicted
        right: diagnosis.ascends
