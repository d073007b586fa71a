title: In-context learning as Bayesian inference
description: >
  Xie et al. (2021) pretrain on a mixture of hidden Markov models, called GINC, and argue that a
  prompt lets the model infer which one it comes from.

define:
  ginc_world: &ginc_world
    kind: hmm_mixture
    vocabulary: {laptop: 150, paper: 50}
    entities: {laptop: 5, paper: 10}
    properties: {laptop: 8, paper: 10}
  ginc_prompts: &ginc_prompts
    kind: hmm_examples
    k: {laptop: [0, 1, 2, 4, 8, 15], workstation: [0, 1, 2, 4, 7, 10], paper: {to: 64, spacing: doubling}}
    count: {smoke: 100, laptop: 12000, paper: 2500}
  ginc_transformer: &ginc_transformer
    kind: transformer
    recipe: {laptop: paper, workstation: gpt2}
    context: {laptop: 64, workstation: 128, paper: 1024}
    layers: {smoke: 1, laptop: 2, workstation: 3, paper: 12}
    width: {smoke: 16, laptop: 64, paper: 768}
    heads: {laptop: 4, paper: 12}
    # At paper scale, as many tokens as five passes over the published corpus.
    steps: {smoke: 10, laptop: 2500, workstation: 3000, paper: 6250}
    batch_size: {laptop: 16, paper: 8}
    optimizer: {laptop: muon, paper: adamw}
    lr: {laptop: 0.01, paper: 8e-4}
    weight_decay: 0
    schedule: linear
    warmup: {laptop: 0.02, paper: 0.16}
    clip: {paper: 1}
    seeds: {workstation: 3, paper: 5}
  ginc_one_seed: &ginc_one_seed {laptop: true, workstation: false, paper: false}

experiments:
  ginc_examples:
    title: Accuracy by the number of examples
    description: >
      Language models pretrained on a mixture of hidden Markov models, then prompted with
      examples of three tokens, a format that no document has. In GINC a move into or out
      of a delimiter can be impossible; with jumps it is only rare.
    world: *ginc_world
    prompts: *ginc_prompts
    predictors:
      bayes: bayes
      transformer: *ginc_transformer
      recurrent: &ginc_lstm
        <<: *ginc_transformer
        backbone: lstm
        layers: {laptop: 1, paper: 6}
        width: {smoke: 16, laptop: 96, paper: 768}
        steps: {smoke: 10, laptop: 2500, workstation: 3000, paper: 12500}
        optimizer: {laptop: muon, paper: adam}
        lr: {laptop: 0.01, paper: 1e-3}
        schedule: {laptop: linear, paper: constant}
        warmup: {laptop: 0.02, paper: 0}
        clip: 1
    metrics: [accuracy]
    sweep:
      smoke: {world.jumps: [0]}
      laptop: {world.jumps: [0, 0.05]}
      workstation: {world.jumps: [0], prompts.example_length: [3, 10]}
      paper:
        world.jumps: [0]
        prompts.example_length: [3, 5, 8, 10]
        world.vocabulary: [50, 100, 150]
        predictors.transformer.layers: [4, 12, 16]
    figures:
      ginc_examples:
        kind: curves
        source: Xie et al.
        caption: Accuracy against the likeliest next token under the prompt's own concept.
        where:
          paper: {world.vocabulary: 50, predictors.transformer.layers: 12}
        columns: {laptop: world.jumps, workstation: prompts.example_length, paper: prompts.example_length}
        panels: [{metric: accuracy, label: Accuracy}]
    claims:
      ginc_bayes_rises: &ginc_rises
        about: paper
        source: Xie et al.
        exploratory: {seed: 0}
        says: The smoothed posterior is more accurate with the most examples than with none.
        kind: below
        where: {workstation: &ginc_short {prompts.example_length: 3}, paper: *ginc_short}
        left: {of: bayes.accuracy, k: 0}
        right: {of: bayes.accuracy, k: &ginc_most {laptop: 15, workstation: 10, paper: 64}}
      ginc_transformer_rises: &ginc_transformer_rises
        <<: *ginc_rises
        about: models
        says: On GINC, the transformer is more accurate with the most examples than with none.
        where: &ginc_as_published
          laptop: {world.jumps: 0}
          workstation: *ginc_short
          paper: *ginc_short
        left: {of: transformer.accuracy, k: 0}
        right: {of: transformer.accuracy, k: *ginc_most}
      ginc_lstm_rises: &ginc_lstm_rises
        <<: *ginc_rises
        about: models
        says: On GINC, the LSTM is more accurate with the most examples than with none.
        where: *ginc_as_published
        left: {of: recurrent.accuracy, k: 0}
        right: {of: recurrent.accuracy, k: *ginc_most}
      ginc_transformer_rises_with_jumps:
        smoke: null
        workstation: null
        paper: null
        laptop:
          <<: *ginc_transformer_rises
          source: Xie et al., Theorem 1
          says: With jumps, the transformer gains from the examples.
          where: {world.jumps: 0.05}
      ginc_lstm_rises_with_jumps:
        smoke: null
        workstation: null
        paper: null
        laptop:
          <<: *ginc_lstm_rises
          source: Xie et al., Theorem 1
          says: With jumps, the LSTM gains from the examples.
          where: {world.jumps: 0.05}
      ginc_lstm_leads:
        source: Xie et al.
        exploratory: {seed: 0}
        says: In these runs, the LSTM beats the transformer with the most examples (published for ten tokens).
        kind: below
        each_seed: *ginc_one_seed
        where: {workstation: &ginc_long {prompts.example_length: 10}, paper: *ginc_long}
        k: *ginc_most
        left: transformer.accuracy
        right: recurrent.accuracy

  ginc_more_seeds:
    workstation:
      title: Long examples, with more seeds
      description: >
        Three seeds are too few to decide the LSTM's lead. These eight are others, so that the test
        does not count what suggested it.
      world: *ginc_world
      prompts: {<<: *ginc_prompts, example_length: 10, count: 4000}
      predictors:
        bayes: bayes
        transformer: {<<: *ginc_transformer, seeds: &ginc_new_seeds [3, 4, 5, 6, 7, 8, 9, 10]}
        recurrent: {<<: *ginc_lstm, seeds: *ginc_new_seeds}
      metrics: [accuracy]
      figures:
        accuracy: {kind: curves, source: Xie et al., panels: [{metric: accuracy, label: Accuracy}]}
      claims:
        lstm_leads:
          source: Xie et al.
          says: With eight new seeds and ten examples of ten tokens, the LSTM beats the transformer.
          kind: below
          k: 10
          left: transformer.accuracy
          right: recurrent.accuracy
        lstm_rises:
          source: A control, since the lead might owe nothing to the examples
          says: With eight new seeds, the LSTM is more accurate with ten examples than with none.
          kind: below
          left: {of: recurrent.accuracy, k: 0}
          right: {of: recurrent.accuracy, k: 10}

  ginc_one_concept:
    title: Pretraining on one concept
    description: The same prompts, from five concepts, after pretraining on the first alone or on all.
    world: *ginc_world
    prompts: {<<: *ginc_prompts, concepts: [1, 2, 3, 4, 5]}
    predictors: {bayes: bayes, transformer: *ginc_transformer}
    metrics: [accuracy]
    sweep:
      world.concepts: {smoke: [5], laptop: [1, 5]}
    figures:
      ginc_one_concept:
        kind: curves
        source: Xie et al.
        columns: world.concepts
        panels: [{metric: accuracy, label: Accuracy}]
    claims:
      ginc_one_concept_is_flat:
        source: Xie et al.
        exploratory: {seed: 0}
        says: After pretraining on one concept, examples add less than 5 points of accuracy.
        kind: close
        where: {laptop: {world.concepts: 1}, smoke: {}}
        left: {of: transformer.accuracy, k: *ginc_most}
        right: {of: transformer.accuracy, k: 0}
        absolute: 0.05
      ginc_mixture_gains_more:
        smoke: null
        laptop:
          source: Xie et al.
          exploratory: {seed: 0}
          says: On the same prompts, the run on five concepts gains more from examples than that on one.
          kind: below
          each_seed: *ginc_one_seed
          control: {world.concepts: 1}
          left: {of: transformer.accuracy, k: 0}
          right: {of: transformer.accuracy, k: *ginc_most}
          strict: true
      ginc_one_concept_is_learnt:
        source: A control, since an untrained model is flat too
        exploratory: {seed: 0}
        says: That model is within 5 points of its own world's posterior.
        kind: close
        where: {laptop: {world.concepts: 1}, smoke: {}}
        left: transformer.accuracy
        right: bayes.accuracy
        k: *ginc_most
        absolute: 0.05

  ginc_distinguishability:
    title: Telling concepts apart
    description: >
      The evidence for concept 1 against each rival: the KL sum within one example, and the
      log-likelihood ratio per example that is left when examples are joined into a prompt.
    world: *ginc_world
    prompts: {<<: *ginc_prompts, concepts: [1], k: *ginc_most, count: {smoke: 100, laptop: 2500}}
    metrics: [accuracy, distinguishability]
    sweep:
      prompts.example_length: {smoke: [3], laptop: [3, 5, 8, 10]}
    figures:
      ginc_distinguishability:
        kind: across
        along: prompts.example_length
        label: Tokens per example
        x: linear
        panels:
          - {metric: "kl_sum_*", label: KL sum (nats), y: linear}
          - {metric: "log_ratio_*", label: Log-likelihood ratio per example (nats), y: linear}
    claims:
      ginc_signal_grows:
        about: paper
        source: Xie et al., Condition 1
        exploratory: {seed: 0}
        says: Longer examples set the concept further apart from its first rival.
        kind: monotonic
        of: bayes.kl_sum_2
        along: prompts.example_length
        direction: rises
      ginc_evidence_accumulates:
        about: paper
        source: Xie et al., Theorem 1
        exploratory: {seed: 0}
        says: Despite the jumps between them, examples are evidence against that rival.
        kind: below
        left: 0
        right: bayes.log_ratio_2
