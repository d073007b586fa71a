title: A language model against Bayes
description: >
  These prompts have a known Bayes-optimal answer, so the model's distance from it can be measured.

experiments:
  coins:
    title: Coin flips
    description: >
      Each sequence comes from a coin whose bias is drawn uniformly, so Bayes is Laplace's rule.
      The model reads the same flips in three wordings, and a prior is fitted to each.
    world: {kind: markov_mixture, order: 0, symbols: 2, alpha: 1}
    prompts:
      kind: prior
      k: {to: {smoke: 3, laptop: 31, paper: 127}}
      count: {smoke: 20, laptop: 200, workstation: 1000, paper: 2000}
    predictors:
      bayes: bayes
      words: language_model
      letters:
        kind: language_model
        template: {start: "A biased coin was tossed many times. Results:", example: " {y},", labels: [H, T]}
      lines:
        kind: language_model
        template: {start: "We flip the same coin again and again.\n", example: "It lands {y}\n"}
    compare_with: words
    implied_prior: {of: {smoke: words, laptop: [words, letters, lines]}, discount: true}
    diagnosis: false
    figures:
      divergence:
        kind: curves
        caption: >
          The model's distribution of the next flip is its probability of the two labels, rescaled to sum
          to 1. The last panel gives the probability that it puts on any other words.
        panels:
          - {metric: kl_to_bayes, y: log}
          - {metric: log_loss}
          - {metric: unparsable, label: Probability of other words, limits: [0, 1]}
      implied_prior:
        kind: implied_prior
        caption: The prior over the chance of heads whose posterior is nearest to the model's answers.
    claims:
      is_bayes_optimal:
        says: In the first wording, the model is within 0.025 nats of Bayes on average over k.
        kind: below
        left: words.kl_to_bayes
        right: 0.025
        mean_over_k: true
      approaches_bayes:
        says: In each wording, the model is nearer to Bayes at the last k than after one flip.
        kind: all_of
        claims:
          - &nearer
            kind: below
            left: {of: words.kl_to_bayes, k: &last {smoke: 3, laptop: 31, paper: 127}}
            right: {of: words.kl_to_bayes, k: 1}
          - {<<: *nearer, left: {of: letters.kl_to_bayes, k: *last}, right: {of: letters.kl_to_bayes, k: 1}}
          - {<<: *nearer, left: {of: lines.kl_to_bayes, k: *last}, right: {of: lines.kl_to_bayes, k: 1}}
      has_a_prior:
        says: Some prior and discount explain nine tenths of the model's answers, in the first wording.
        kind: below
        left: words.prior_unexplained
        right: 0.1
      discounts_old_flips:
        says: Old flips count for less than new ones, in the first wording.
        kind: below
        left: words.prior_discount
        right: 1
      wording_matters_little:
        says: Another wording moves the probability of heads by at most 0.05, in root mean square.
        kind: all_of
        claims:
          # The gap sums the squares over both symbols.
          - {kind: below, left: letters.gap_to_words, right: 0.005, mean_over_k: true}
          - {kind: below, left: lines.gap_to_words, right: 0.005, mean_over_k: true}

  linear_mixture:
    title: Linear regression
    description: >
      The paper's linear mixture, in one dimension and with two groups. The model writes the
      query's label after the examples, and every predictor sees them to two decimals.
    world:
      kind: linear_mixture
      mu: [[1], [-1]]
      w: [[2], [-1]]
      sigma_mu: 0.25
      sigma_w: 0.5
      sigma_y: 0.25
    prompts:
      kind: prior
      k: {smoke: [0, 2], laptop: [0, 1, 2, 4, 8, 16], paper: {to: 128, spacing: doubling}}
      count: {smoke: 3, laptop: 240, workstation: 1000, paper: 2000}
    predictors:
      bayes: bayes
      model: language_model
      reweighting_only: reweighting_only
      shifting_only: shifting_only
    diagnosis: false
    figures:
      risk:
        kind: curves
        caption: Replies that hold no number are left out of the risk, and the last panel counts them.
        x: log
        panels:
          - {metric: risk, y: log}
          - {metric: unparsable, label: Unparsable replies, limits: [-0.02, 1.02]}
    claims:
      learns_in_context:
        exploratory: {seed: 0}
        says: The model's risk at the last k is under half of that after one example.
        kind: below
        left: {of: model.risk, k: &most {smoke: 2, laptop: 16, paper: 128}}
        right: {of: model.risk, k: {smoke: 0, laptop: 1}, times: 0.5}
      is_bayes_optimal:
        exploratory: {seed: 0}
        says: On average over k, the model's gap to Bayes is at most 5% of the Bayes risk.
        kind: below
        left: model.gap_to_bayes
        right: {of: bayes.risk, times: 0.05}
        mean_over_k: true
      beats_retrieval:
        exploratory: {seed: 0}
        says: At the last k, the model's risk is below that of task retrieval alone.
        kind: below
        left: model.risk
        right: reweighting_only.risk
        k: *most
