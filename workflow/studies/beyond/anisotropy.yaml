title: Full covariances
description: >
  What becomes of the two modes when a prior's spread depends on the direction?

# The groups' inputs differ in the first coordinate, and their w in the second. On a fixed task the
# prompts do not depend on the prior, so each series below is Bayes under a prior of its own.

define:
  - &two_groups
    kind: linear_mixture
    mu: [[1, 0], [-1, 0]]
    w: [[0, -1], [0, 1]]
    sigma_mu: 0.05
    sigma_w: 0.1
    sigma_y: 2
  - &long {to: {smoke: 256, laptop: 16384}, spacing: doubling}
  - &last {smoke: [256], laptop: [16384]}
  - &misled {prompts.w_group: 2}
  - &biased {prompts.labels: given}

experiments:
  anisotropic_ascent:
    title: Early ascent by direction
    description: >
      Inputs like group 1's with the labels of group 2, so w must move along its second coordinate.
      The control is the same inputs with group 1's labels.
    world: *two_groups
    prompts: {kind: fixed_task, mu_group: 1, w_group: 2, k: *long}
    predictors:
      isotropic: bayes
      wide_along: {kind: bayes, world: {cov_w: [[0.01, 0], [0, 0.16]]}}
      wide_across: {kind: bayes, world: {cov_w: [[0.16, 0], [0, 0.01]]}}
      fixed_along: {kind: bayes, world: {cov_w: [[0.01, 0], [0, 0]]}}
      vague_inputs: {kind: bayes, world: {cov_x: [[25, 0], [0, 1]]}}
    metrics: [weight]
    sweep:
      prompts.w_group: [2, 1]
    figures:
      early_ascent:
        kind: curves
        caption: >
          Along and across are relative to the way that w must move. With vague inputs, the prior
          expects much noise in the coordinate that tells the groups apart, so it takes thousands of
          them to outweigh the labels.
        where: *misled
        panels:
          - {metric: risk, y: linear, wide: isotropic}
          - {metric: weight_2, y: linear, label: Weight of group 2, wide: isotropic}
      control:
        kind: curves
        caption: The same inputs with the labels of their own group.
        where: {prompts.w_group: 1}
        panels: [{metric: risk, y: linear, wide: isotropic}]
    claims:
      ascends:
        says: Whatever the covariance of w, the risk rises by a quarter and later falls below its start.
        kind: all_of
        claims:
          - &peak {kind: turns, of: isotropic.risk, shape: peak, by: 0.25, back: past_start, where: *misled}
          - {<<: *peak, of: wide_along.risk}
          - {<<: *peak, of: wide_across.risk}
          - {<<: *peak, of: fixed_along.risk}
      needs_the_wrong_labels:
        exploratory: {seed: 0}
        says: >
          In the isotropic prior, the risk never rises by a tenth with group 1's labels, and the
          excess over that control rises by a quarter and then falls.
        kind: all_of
        claims:
          - kind: below
            left: isotropic.risk
            right: {of: isotropic.risk, k: 0, times: 1.1}
            where: {prompts.w_group: 1}
          - {kind: turns, of: isotropic.risk, shape: peak, by: 0.25, control: {prompts.w_group: 1}}
      along_matters:
        says: 16 times the variance along the way at least halves the risk at k = 128 and 256.
        kind: below
        left: wide_along.risk
        right: {of: isotropic.risk, times: 0.5}
        where: *misled
        k: [128, 256]
      across_does_not:
        says: 16 times the variance across it changes the risk by under 10%, up to k = 256.
        kind: close
        left: wide_across.risk
        right: isotropic.risk
        within: 0.1
        where: *misled
        k: {to: 256}
      singular_recovers_by_retrieval:
        says: >
          Where w cannot move that way, group 2 takes over by k = 4,096. In the isotropic prior,
          group 1 keeps the weight and shifts.
        kind: all_of
        claims:
          - {kind: below, left: 0.9, right: fixed_along.weight_2, k: {start: 4096}, where: *misled}
          - {kind: below, left: isotropic.weight_2, right: 0.1, k: {start: 4096}, where: *misled}
      vague_inputs_do_not_mislead:
        says: With vague inputs the risk never rises by a tenth.
        kind: below
        left: vague_inputs.risk
        right: {of: vague_inputs.risk, k: 0, times: 1.1}
        where: *misled

  anisotropic_efficacy:
    title: Bounded efficacy by direction
    description: >
      Group 1's inputs, with labels that are biased in the first coordinate of w. The control is the
      same inputs with correct labels.
    world: *two_groups
    prompts: {kind: fixed_task, mu_group: 1, w: [0.5, -1], target_group: 1, k: *long}
    predictors:
      isotropic: bayes
      wide_along: {kind: bayes, world: {cov_w: [[0.16, 0], [0, 0.01]]}}
      fixed_along: {kind: bayes, world: {cov_w: [[0, 0], [0, 0.01]]}}
    sweep:
      prompts.labels: [given, correct]
    figures:
      bounded_efficacy:
        kind: curves
        caption: The squared error against group 1's function. Along is the direction of the bias.
        columns: prompts.labels
        panels: [{metric: retrieval_risk, y: log, limits: [1.0e-5, 2]}]
    claims:
      dips:
        exploratory: {seed: 0}
        says: >
          Where w can follow the bias, the error first halves and then grows again, and it ends at
          least 0.1 above that with correct labels.
        kind: all_of
        claims:
          - &dip {kind: turns, of: isotropic.retrieval_risk, shape: dip, by: 0.5, where: *biased}
          - {<<: *dip, of: wide_along.retrieval_risk}
          # The biased function itself is 0.5 away.
          - &worse_than_correct
            kind: below
            left: 0
            right: isotropic.retrieval_risk
            control: {prompts.labels: correct}
            margin: 0.1
            k: *last
          - {<<: *worse_than_correct, right: wide_along.retrieval_risk}
      unbounded_if_singular:
        exploratory: {seed: 0}
        says: >
          Where it cannot, the error stays under 1% of its start from k = 16 on, and it ends within
          0.01 of that with correct labels.
        kind: all_of
        claims:
          - kind: below
            left: {of: fixed_along.retrieval_risk, k: {start: 16}}
            right: {of: fixed_along.retrieval_risk, k: 0, times: 0.01}
            where: *biased
          - kind: close
            left: fixed_along.retrieval_risk
            right: 0
            absolute: 0.01
            control: {prompts.labels: correct}
            k: *last

  general_prior:
    title: A network on a general prior
    description: >
      A network on a prior with correlated inputs, a singular covariance in each group and
      unequal noises. The isotropic prior has the same centres and mean variances.
    world:
      kind: linear_mixture
      mu: [[1, 0], [-1, 0]]
      w: [[0, -1], [0, 1]]
      weights: [0.7, 0.3]
      sigma_mu: 0.25
      cov_w: [[[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 0]]]
      cov_x: [[1, 0.6], [0.6, 1]]
      sigma_y: [0.5, 1.5]
    prompts: {kind: prior, k: {to: 31}, count: {smoke: 200, laptop: 10000, paper: 200000}}
    predictors:
      bayes: bayes
      transformer: {kind: transformer, head: distribution}
      isotropic: {kind: bayes, world: {sigma_w: 0.7071, sigma_x: 1, sigma_y: 0.922}}
    figures:
      scores:
        kind: curves
        caption: Scores on prompts from the general prior.
        panels:
          - {metric: risk, y: log, wide: bayes}
          - {metric: kl_to_bayes, y: log}
    claims:
      near_bayes:
        says: The network's KL from Bayes, averaged over k, is at most 0.02 nats.
        kind: below
        left: transformer.kl_to_bayes
        right: 0.02
        mean_over_k: true
      beats_isotropic:
        says: At each k, its log loss is below that of the isotropic prior.
        kind: below
        left: transformer.log_loss
        right: isotropic.log_loss
