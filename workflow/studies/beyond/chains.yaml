title: Markov chains
description: >
  Sequences of symbols have no inputs to retrieve a group by. Do the two modes, early ascent and
  bounded efficacy still appear?

define:
  # Three symbols on a ring. A group mostly stays, steps forward or steps back, so all contexts are
  # alike, and a curve's shape cannot come from the sequences' common start.
  - &ring
    kind: markov_mixture
    order: 1
    alpha:
      - [[24, 3, 3], [3, 24, 3], [3, 3, 24]]
      - [[3, 24, 3], [3, 3, 24], [24, 3, 3]]
      - [[3, 3, 24], [24, 3, 3], [3, 24, 3]]
  - &count {smoke: 200, laptop: 10000, paper: 200000}
  - &long {to: {smoke: 64, laptop: 2048}, spacing: doubling}
  - &few {smoke: 200, laptop: 4000, paper: 100000}
  # Half way between staying and stepping forward: nearer to the prior's mean than to any group.
  - &undecided [[0.45, 0.45, 0.1], [0.1, 0.45, 0.45], [0.45, 0.1, 0.45]]

experiments:
  chains:
    title: A mixture of chains
    description: A network and the counting baselines on a mixture of three kinds of chain.
    world: *ring
    prompts: &from_prior {kind: prior, k: {to: 31}, count: *count}
    predictors: &learners
      bayes: bayes
      transformer: transformer
      bigram: {kind: ngram, order: 1}
      unigram: {kind: ngram, order: 0}
    metrics: [order_sensitivity]
    figures:
      scores: &scores
        kind: curves
        caption: Scores on chains from the prior. The counting baselines add 1 to every count.
        panels:
          - {metric: log_loss, wide: bayes}
          - {metric: kl_to_bayes, y: log}
      calibration:
        kind: calibration
        caption: How often the set of the likeliest symbols holds the next one.
    claims:
      near_bayes: &near_bayes
        says: The network's KL from Bayes, averaged over k, is at most 0.01 nats.
        kind: below
        left: transformer.kl_to_bayes
        right: 0.01
        mean_over_k: true
      beats_counting:
        says: From the second symbol on, the network's log loss is below the bigram's.
        kind: below
        left: transformer.log_loss
        right: bigram.log_loss
        k: {start: 1}
      bayes_is_calibrated:
        says: At each k, the 90% set of Bayes holds 90% of the symbols, to within 2 points.
        kind: close
        left: bayes.coverage
        right: 0.9
        absolute: 0.02
      bayes_ignores_order:
        says: Bayes gives one answer to all sequences with the same counts of transitions.
        kind: below
        left: bayes.order_sensitivity
        right: 1.0e-20

  uniform_chains:
    title: One group of chains
    description: One group with uniform rows, where nothing can be retrieved and all is learnt.
    world: {kind: markov_mixture, order: 1, symbols: 3, alpha: 1}
    prompts: *from_prior
    predictors: *learners
    diagnosis: false
    figures:
      scores:
        <<: *scores
        caption: The bigram is Bayes here, and on the left the network lies on both.
        panels:
          - {metric: log_loss, wide: bayes}
          - {metric: kl_to_bayes, series: [transformer, unigram], y: log, limits: [1.0e-5, 1]}
    claims:
      near_bayes: *near_bayes
      laplace_is_bayes:
        says: The bigram with Laplace's rule is the exact posterior.
        kind: below
        left: bigram.kl_to_bayes
        right: 1.0e-12

  chain_early_ascent:
    title: Early ascent
    description: >
      One chain between two groups. A few symbols retrieve one of them, which is worse than the
      prior's mean; many then shift it.
    world: *ring
    prompts: {kind: fixed_chain, transitions: *undecided, k: *long, count: *few}
    predictors:
      bayes: bayes
      reweighting_only: reweighting_only
      shifting_only: shifting_only
    metrics: [modes]
    figures:
      early_ascent:
        kind: curves
        caption: >
          Early ascent in a Markov chain. On the left, the risk with both modes (Bayes), with retrieval
          alone (re-weighting) and with learning alone (shifting). On the right, retrieval's share.
        x: log
        panels:
          - {metric: kl_risk, y: linear}
          - {metric: retrieval_share, y: linear}
    claims:
      ascends:
        says: The Bayes risk rises by at least a quarter, and later falls below its start.
        kind: turns
        of: bayes.kl_risk
        shape: peak
        by: 0.25
        back: past_start
      needs_retrieval:
        says: Without re-weighting, the risk never rises by a tenth.
        kind: below
        left: shifting_only.kl_risk
        right: {of: shifting_only.kl_risk, k: 0, times: 1.1}
      needs_learning:
        says: Without shifting, the risk never comes back to its start.
        kind: below
        left: {of: reweighting_only.kl_risk, k: 0}
        right: {of: reweighting_only.kl_risk, k: {start: 1}}
      crossover:
        says: Re-weighting does most up to 4 symbols, and shifting from 512.
        kind: all_of
        claims:
          - {kind: below, left: 0.5, right: bayes.retrieval_share, k: [1, 2, 4]}
          - {kind: below, left: bayes.retrieval_share, right: 0.5, k: {start: 512}}

  trained_chain_ascent:
    title: Early ascent in a network
    description: The same chain, put to the network that was pretrained on the mixture.
    world: *ring
    prompts: {kind: fixed_chain, transitions: *undecided, k: {to: 31}, count: *count}
    predictors: {bayes: bayes, transformer: transformer}
    diagnosis: false
    figures:
      early_ascent:
        kind: curves
        caption: The risk within the network's context.
        panels: [{metric: kl_risk}]
    claims:
      ascends:
        says: The network's risk rises by at least a quarter, and then falls.
        kind: turns
        of: transformer.kl_risk
        shape: peak
        by: 0.25

  chain_bounded_efficacy:
    title: Bounded efficacy
    description: >
      Sequences that are like group 1's, but step forward too often. They are scored against group
      1's own chain. The control draws from that chain, with the same random numbers. A symbol is
      also the next one's context, so paired sequences are not the same.
    world: *ring
    prompts:
      kind: fixed_chain
      transitions: [[0.6, 0.3, 0.1], [0.1, 0.6, 0.3], [0.3, 0.1, 0.6]]
      target_group: 1
      k: *long
      count: *few
    predictors: {bayes: bayes, reweighting_only: reweighting_only}
    metrics: [weight]
    sweep:
      prompts.labels: [given, correct]
    figures:
      bounded_efficacy:
        kind: curves
        caption: The distance from group 1's chain, and the groups' posterior weights.
        columns: prompts.labels
        x: log
        panels:
          - {metric: retrieval_kl_risk, y: linear}
          - {metric: weight_*, y: linear}
    claims:
      dips:
        exploratory: {seed: 0}
        says: >
          The distance from group 1's chain first halves and then grows again, and it ends at least
          0.05 nats above that on unbiased sequences.
        kind: all_of
        claims:
          - {kind: turns, of: bayes.retrieval_kl_risk, shape: dip, by: 0.5, where: {prompts.labels: given}}
          # The biased chain itself is 0.12 nats away.
          - kind: below
            left: 0
            right: bayes.retrieval_kl_risk
            control: {prompts.labels: correct}
            margin: 0.05
            k: &last {smoke: [64], laptop: [2048]}
      needs_learning:
        exploratory: {seed: 0}
        says: >
          Without shifting it only falls, from 4 symbols to 64, and it ends within 0.01 nats of
          that on unbiased sequences.
        kind: all_of
        claims:
          - kind: monotonic
            of: reweighting_only.retrieval_kl_risk
            direction: falls
            where: {prompts.labels: given}
            k: {start: 4, to: 64}
          - kind: close
            left: reweighting_only.retrieval_kl_risk
            right: 0
            absolute: 0.01
            control: {prompts.labels: correct}
            k: *last
