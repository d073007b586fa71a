title: Random labels
description: >
  If examples work by retrieval, their labels should matter little, at least while there are few of
  them.

define:
  - &five [mrpc, rte, hate, sick, poem_sentiment]
  - &with_baseline {model: language_model, majority: majority}
  - &accuracy {metric: accuracy, limits: [0, 1]}
  - &macro_f1 {metric: macro_f1, limits: [0, 1], label: Macro-F1}
  - &probability {metric: right_probability, limits: [0, 1]}
  - &gain {metric: probability_gain}
  - &paper_models Mistral 7B, Mixtral, Llama 2 and GPT-4
  - &error_turns
    source: Lin & Lee, Figure 6
    says: With random labels the error first falls, and then rises again.
    kind: turns
    of: model.error_rate
    shape: dip
    where: {prompts.condition: random_labels}
    needs_scale: *paper_models
  - &probability_turns
    <<: *error_turns
    says: With random labels the probability gain rises and then falls, by 0.03 each.
    of: model.probability_gain
    shape: peak
    exploratory: {seed: 0}
    margin: 0.03
  - &gold_keeps_helping
    source: Lin & Lee, Figure 14
    says: At the largest k, gold labels give a lower error than random ones.
    kind: below
    left: {of: model.error_rate, where: {prompts.condition: gold}}
    right: {of: model.error_rate, where: {prompts.condition: random_labels}}
    k: {smoke: 2, laptop: 32, paper: 128}
    strict: true
    needs_scale: *paper_models
  - &labels_matter_little
    source: Min et al. (2022); Lin & Lee, Figure 13
    says: Up to k = 32, random labels change the macro-F1 by at most 5 points.
    kind: close
    left: {of: model.macro_f1, where: {prompts.condition: random_labels}}
    right: {of: model.macro_f1, where: {prompts.condition: gold}}
    absolute: 0.05
    k: {start: 1, to: 32}
    mean_over_k: true
  - &probability_changes_little
    <<: *labels_matter_little
    says: Up to k = 32, random labels change the right answer's probability by at most 0.05.
    left: {of: model.right_probability, where: {prompts.condition: random_labels}}
    right: {of: model.right_probability, where: {prompts.condition: gold}}

experiments:
  random_labels:
    title: Gold against random labels
    description: >
      Gold against random labels as k grows, with direct scoring, as a mean over data sets of the
      paper's.
    world: {kind: dataset, name: {smoke: *five, laptop: [sick, poem_sentiment], workstation: *five, paper: *five}}
    prompts: &growing
      kind: demonstrations
      k: {smoke: [0, 1, 2], laptop: [0, 4, 32], workstation: [0, 2, 8, 32], paper: {to: 128, spacing: doubling}}
      seeds: {smoke: 2, laptop: 24, workstation: 50, paper: 5}
      count: {smoke: 2, laptop: 8, workstation: 20, paper: 1000}
    predictors: *with_baseline
    metrics: right_probability
    sweep: &gold_and_random
      prompts.condition: [gold, random_labels]
    figures:
      scores: &scores_by_k
        kind: curves
        source: Lin & Lee, Figures 6, 13 and 14
        caption: The baseline answers with the commonest label among the demonstrations.
        x: log
        panels:
          - {<<: *accuracy, series: model}
          - {<<: *macro_f1, series: model}
          - {<<: *accuracy, series: majority, label: Accuracy of the baseline}
      probabilities: &probabilities_by_k
        kind: curves
        caption: The gain is the part of the right answer's probability that is owed to the query.
        x: log
        panels: [{<<: *probability, series: model}, {<<: *gain, series: model}]
    claims:
      bounded_efficacy: {workstation: *error_turns, paper: *error_turns}
      bounded_efficacy_in_probability: *probability_turns
      gold_keeps_helping: *gold_keeps_helping
      labels_matter_little: {workstation: *labels_matter_little, paper: *labels_matter_little}
      labels_matter_little_in_probability: *probability_changes_little

  random_labels_channel:
    title: With channel scoring
    description: The same with channel scoring, in which the label comes first.
    world: {kind: dataset, name: {smoke: *five, laptop: poem_sentiment, workstation: *five, paper: *five}}
    prompts: *growing
    predictors:
      model: {kind: language_model, scoring: channel}
    sweep: *gold_and_random
    figures:
      scores: {<<: *scores_by_k, caption: "", panels: [*accuracy, *macro_f1]}
      probabilities: *probabilities_by_k
    claims:
      bounded_efficacy:
        workstation: &channel_turns
          <<: *error_turns
          says: With random labels and channel scoring, the error first falls, and then rises again.
        paper: *channel_turns
      labels_matter_little:
        workstation: &channel_little
          <<: *labels_matter_little
          says: Up to k = 32 and with channel scoring, random labels change the macro-F1 by at most 5 points.
        paper: *channel_little
      labels_matter_little_in_probability:
        <<: *probability_changes_little
        says: >
          Up to k = 32 and with channel scoring, random labels change the right answer's probability
          by at most 0.05.

  many_random_labels:
    smoke: &many
      description: The verses are short, so on them alone k can go much further.
      world: {kind: dataset, name: poem_sentiment}
      prompts:
        kind: demonstrations
        k: {smoke: [0, 1, 2], workstation: [0, 2, 8, 32, 128], paper: {to: 512, spacing: doubling}}
        seeds: {workstation: 50}
        count: {smoke: 2, workstation: 21, paper: 1000}
      predictors: *with_baseline
      metrics: right_probability
      sweep: *gold_and_random
      figures:
        scores: *scores_by_k
        probabilities: *probabilities_by_k
      claims:
        bounded_efficacy:
          <<: *error_turns
          says: On verses with random labels, the error first falls, and then rises again.
        gold_keeps_helping:
          <<: *gold_keeps_helping
          says: On verses at the largest k, gold labels give a lower error than random ones.
          k: {smoke: 2, workstation: 128, paper: 512}
    workstation: *many
    paper: *many

  ablations:
    title: Which part of an example helps
    description: Min et al.'s question. Which part of the demonstrations does the work?
    world:
      kind: dataset
      name: {laptop: mr, workstation: [mr, poem_sentiment], paper: *five}
    prompts:
      kind: demonstrations
      k: {smoke: 2, laptop: 8, paper: 16}
      seeds: {smoke: 2, laptop: 32, workstation: 100, paper: 5}
      count: {smoke: 2, laptop: 10, paper: 1000}
    predictors:
      model: language_model
      channel: {paper: {kind: language_model, scoring: channel}}
    metrics: right_probability
    sweep:
      prompts.condition:
        laptop: [gold, random_labels, foreign_inputs, random_words, no_demonstrations]
        workstation: &all [gold, random_labels, foreign_inputs, random_words, labels_only, inputs_only, no_demonstrations]
        paper: *all
    figures:
      scores:
        kind: across
        source: Min et al. (2022)
        caption: >
          Foreign inputs are sentences of film plots, with random labels. Random words replace the
          labels in the demonstrations, while the query keeps its options.
        along: prompts.condition
        label: ""
        panels: [*accuracy, *macro_f1, *gain]
    claims:
      demonstrations_help:
        workstation: &beats
          source: Min et al. (2022)
          says: Demonstrations with random labels give a higher macro-F1 than none.
          kind: below
          left: {of: model.macro_f1, where: {prompts.condition: no_demonstrations}}
          right: {of: model.macro_f1, where: {prompts.condition: random_labels}}
          strict: true
          needs_scale: models of 774M parameters and more
        paper: *beats
      inputs_matter:
        workstation: &inputs_matter
          <<: *beats
          says: Inputs from another distribution lower the macro-F1.
          left: {of: model.macro_f1, where: {prompts.condition: foreign_inputs}}
        paper: *inputs_matter
      label_space_matters:
        workstation: &label_space_matters
          <<: *beats
          says: Random words in place of the labels lower the macro-F1.
          left: {of: model.macro_f1, where: {prompts.condition: random_words}}
        paper: *label_space_matters
      demonstrations_help_in_probability: &likelier
        <<: *beats
        exploratory: {seed: 0}
        says: Demonstrations with random labels raise the probability gain by 0.03.
        left: {of: model.probability_gain, where: {prompts.condition: no_demonstrations}}
        right: {of: model.probability_gain, where: {prompts.condition: random_labels}}
        margin: 0.03
      inputs_matter_in_probability:
        <<: *likelier
        says: Inputs from another distribution lower the probability gain by 0.03.
        left: {of: model.probability_gain, where: {prompts.condition: foreign_inputs}}
      label_space_matters_in_probability:
        <<: *likelier
        says: Random words in place of the labels lower the probability gain by 0.03.
        left: {of: model.probability_gain, where: {prompts.condition: random_words}}
