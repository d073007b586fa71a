title: Whole distributions
description: >
  Is a model's predicted distribution right, and does it behave as any Bayesian learner must?

define:
  - &tetrahedron {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
  - &network {kind: transformer, head: distribution}
  - &count {smoke: 200, laptop: 10000, paper: 200000}
  - &probed {smoke: 20, laptop: 1000, paper: 10000}

experiments:
  calibration:
    title: Calibration
    description: >
      A network that is trained by likelihood on the tetrahedron, beside a predictor with the
      Bayes mean and half of its standard deviation.
    world: *tetrahedron
    prompts: {kind: prior, k: {to: {smoke: 3, laptop: 31}}, count: *count}
    predictors:
      bayes: bayes
      transformer: *network
      overconfident: {kind: python_distribution, target: flawed.py:overconfident, delta: 1/16, by: 2}
    diagnosis: false
    figures:
      calibration:
        kind: calibration
        caption: >
          How often the central intervals hold the noisy label. The network lies on Bayes, and
          both on the diagonal, if they are calibrated.
      scores:
        kind: curves
        caption: All three have the same risk. Only the scores of the distribution show overconfidence.
        panels:
          - {metric: risk, wide: bayes}
          - {metric: log_loss, wide: bayes}
          - {metric: kl_to_bayes, y: log}
    claims:
      near_bayes:
        says: The network's KL from Bayes, averaged over k, is at most 0.01 nats.
        kind: below
        left: transformer.kl_to_bayes
        right: 0.01
        mean_over_k: true
      bayes_is_calibrated: &calibrated
        says: At each k, the 90% interval of Bayes holds 90% of the labels, to within 2 points.
        kind: close
        left: bayes.coverage
        right: 0.9
        absolute: 0.02
      transformer_is_calibrated:
        <<: *calibrated
        says: At each k, the network's 90% interval holds 90% of the labels, to within 2 points.
        left: transformer.coverage
      the_mean_hides_overconfidence:
        about: own
        says: The overconfident predictor has no gap to Bayes, and yet a KL above 0.5 nats.
        kind: all_of
        claims:
          - {kind: below, left: overconfident.gap_to_bayes, right: 1.0e-20}
          - {kind: below, left: 0.5, right: overconfident.kl_to_bayes}

  coins:
    title: Tests that need no prior, on coins
    description: >
      Two tests that need no prior, on a mixture of a coin that favours heads and one that favours
      tails. A learner that forgets old flips shows what failing them looks like.
    world: {kind: markov_mixture, order: 0, alpha: [[[8, 2]], [[2, 5]]], weights: [0.6, 0.4]}
    prompts: &doubling {kind: prior, k: [0, 1, 2, 4, 8, 16, 30, 31], count: *count}
    predictors:
      bayes: bayes
      transformer: {kind: transformer, steps: {smoke: 30, laptop: 1000, workstation: 5000, paper: 30000}}
      forgetful: {kind: python, target: flawed.py:forgetful, discount: 0.8}
    metrics: &prior_free
      - {kind: order_sensitivity, prompts: *probed}
      - {kind: martingale, prompts: *probed}
    diagnosis: false
    figures:
      prior_free:
        kind: curves
        caption: >
          The variance over orders, and the squared drift of a prediction under the predictor's own
          samples, beside the whole squared update. Bayes has neither of the first two.
        panels:
          - {metric: order_sensitivity, series: [forgetful, transformer], y: log}
          - {metric: martingale_drift, series: [forgetful, transformer], y: log}
          - &update {metric: martingale_update, y: log, wide: bayes}
    claims:
      bayes_passes:
        says: Bayes neither depends on the order of the flips nor drifts.
        kind: all_of
        claims:
          - {kind: below, left: bayes.order_sensitivity, right: 1.0e-20}
          - {kind: below, left: bayes.martingale_drift, right: 1.0e-20}
      forgetting_is_caught:
        about: own
        says: From 8 flips on, the forgetful learner fails both tests.
        kind: all_of
        claims:
          - {kind: below, left: 1.0e-4, right: forgetful.order_sensitivity, k: {start: 8}}
          - {kind: below, left: 1.0e-4, right: forgetful.martingale_drift, k: {start: 8}}
      nearly_a_martingale:
        says: Averaged over k, under a tenth of the network's squared update is drift.
        kind: below
        left: transformer.martingale_drift
        right: {of: transformer.martingale_update, times: 0.1}
        mean_over_k: true
      nearly_exchangeable:
        says: The network depends on the order less than a tenth as much as the forgetful learner.
        kind: below
        left: transformer.order_sensitivity
        right: {of: forgetful.order_sensitivity, times: 0.1}
        k: {start: 4}

  prior_free_regression:
    title: The same tests on regression
    description: >
      The same two tests on the tetrahedron. Here inputs tell the groups apart, so a repeated query
      is news even to Bayes, whose drift is then the level to compare with.
    world: *tetrahedron
    prompts: *doubling
    predictors: {bayes: bayes, transformer: *network}
    metrics: *prior_free
    diagnosis: false
    figures:
      prior_free:
        kind: curves
        caption: As for the coins. Bayes has no variance over orders, so it is absent on the left.
        panels:
          - &order {metric: order_sensitivity, series: transformer, y: log}
          - &drift {metric: martingale_drift, y: log}
          - *update
    claims:
      bayes_ignores_order:
        says: Bayes does not depend on the order of the examples.
        kind: below
        left: bayes.order_sensitivity
        right: 1.0e-20
      drifts_as_bayes_does:
        says: Averaged over k, the network's drift is within 25% of that of Bayes.
        kind: close
        left: transformer.martingale_drift
        right: bayes.martingale_drift
        within: 0.25
        mean_over_k: true

  prior_free_shared_inputs:
    title: The same tests with shared inputs
    description: Two groups with the same inputs, where Bayes is an exact control for real labels too.
    world: {kind: linear_mixture, mu: [[0, 0], [0, 0]], w: [[1, 0], [-1, 0]], delta: 1/16}
    prompts: *doubling
    predictors: {bayes: bayes, transformer: *network}
    metrics: *prior_free
    diagnosis: false
    figures:
      prior_free:
        kind: curves
        caption: As for the coins. What is left of the drift of Bayes is the error of the quadrature.
        panels: [*order, {<<: *drift, limits: [1.0e-9, 1.0e-3]}, *update]
    claims:
      bayes_does_not_drift:
        says: At each k, under a thousandth of the squared update of Bayes is drift.
        kind: below
        left: bayes.martingale_drift
        right: {of: bayes.martingale_update, times: 0.001}
      nearly_a_martingale:
        says: At each k, under a tenth of the network's squared update is drift.
        kind: below
        left: transformer.martingale_drift
        right: {of: transformer.martingale_update, times: 0.1}
