title: Implied priors
description: >
  Which prior does a predictor act on? The fit sees only its prompts and its answers.

define:
  - &lopsided
    kind: linear_mixture
    mu: [[1, 0], [-1, 0.5], [0, -1]]
    w: [[1, 0], [-0.5, 1], [-0.5, -1]]
    weights: [0.6, 0.3, 0.1]
    sigma_mu: 0.25
    sigma_w: 0.25
    sigma_y: 0.7
  - &from_prior
    kind: prior
    k: {to: {smoke: 7, laptop: 31}}
    count: {smoke: 40, laptop: 2000, paper: 20000}

experiments:
  implied_known:
    title: Predictors with a known prior
    description: Predictors whose prior, or lack of one, is known.
    world: *lopsided
    prompts: *from_prior
    predictors:
      bayes: bayes
      ridge: {kind: ridge, penalty: 1}
      wrong_weights: {kind: bayes, world: {weights: [0.1, 0.3, 0.6]}}
      last_label: {kind: python, target: flawed.py:last_label}
    implied_prior: [bayes, ridge, wrong_weights, last_label]
    diagnosis: false
    figures:
      implied_prior:
        kind: implied_prior
        caption: The centres of w that each predictor implies, beside those of the prompts' prior.
    claims:
      bayes_is_recovered:
        says: From Bayes, the fit finds 3 groups whose centres of w are within 0.05 of the true ones, and leaves under 0.1% unexplained.
        kind: all_of
        claims:
          - {kind: close, left: bayes.prior_groups, right: 3}
          - {kind: below, left: bayes.prior_w_distance, right: 0.05}
          - {kind: below, left: bayes.prior_unexplained, right: 0.001}
      wrong_weights_are_told_apart:
        says: Bayes with wrong weights is explained to within 0.1% by the fit, and worse by the true prior.
        exploratory: {seed: 0}
        kind: all_of
        claims:
          - {kind: below, left: wrong_weights.prior_unexplained, right: 0.001}
          - {kind: below, left: 0, right: wrong_weights.prior_gain_over_truth, margin: 0.001}
      ridge_is_one_group:
        says: Ridge is Bayes with one group.
        kind: all_of
        claims:
          - {kind: close, left: ridge.prior_groups, right: 1}
          - {kind: below, left: ridge.prior_unexplained, right: 0.001}
      no_prior:
        about: own
        says: The best prior that is found leaves over half unexplained of a predictor that repeats the last label.
        kind: below
        left: 0.5
        right: last_label.prior_unexplained

  implied_in_training:
    title: A network as it trains
    description: The prior that a network acts on, as it trains.
    world: *lopsided
    prompts: *from_prior
    predictors:
      bayes: bayes
      transformer: {kind: transformer, snapshots: {smoke: none, laptop: all}}
    implied_prior: transformer
    diagnosis: false
    figures:
      implied_prior:
        kind: implied_prior
        caption: The centres of w at each snapshot, beside the true ones.
      fit:
        kind: across
        along: step
        caption: What the fitted and the true prior leave unexplained, and how far apart their centres are.
        panels:
          - {metric: prior_unexplained, y: log}
          - {metric: prior_unexplained_by_truth, y: log}
          - {metric: prior_w_distance, y: log}
    claims:
      is_bayes_for_some_prior:
        says: A fitted prior explains all but 1% of the variance of this network's predictions.
        exploratory: {seed: 0}
        kind: below
        left: transformer.prior_unexplained
        right: 0.01
      has_learnt_the_prior:
        says: The true prior explains all but 1% too, and the fit has 3 groups whose centres of w are within 0.1 of the true ones.
        exploratory: {seed: 0}
        kind: all_of
        claims:
          - {kind: below, left: transformer.prior_unexplained_by_truth, right: 0.01}
          - {kind: close, left: transformer.prior_groups, right: 3}
          - {kind: below, left: transformer.prior_w_distance, right: 0.1}
