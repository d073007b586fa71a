# The two modes in real language models: docs/language-models.md.
#
#   dualicl fetch mrpc rte hate sick poem_sentiment mr subj english_words
#   dualicl run llm
#   dualicl run llm --set model=mistralai/Mistral-7B-v0.3
#
# Experiments whose data are missing are left out, with a message.
title: The two modes in language models
seed: 0
model:
  smoke: HuggingFaceTB/SmolLM2-135M-Instruct
  laptop: HuggingFaceTB/SmolLM2-135M
  paper: mistralai/Mistral-7B-v0.3

define:
  five_sets: &five_sets {kind: dataset, name: [mrpc, rte, hate, sick, poem_sentiment]}
  binary_sets: &binary_sets
    kind: dataset
    name: {laptop: [mr, subj], paper: [sst2, subj, qqp, rte, ethos]}
  with_baseline: &with_baseline {model: language_model, majority: majority}
  both_scores: &both_scores
    - {metric: accuracy, limits: [0, 1]}
    - {metric: macro_f1, limits: [0, 1], label: Macro-F1}
  both_errors: &both_errors
    - {metric: retrieval_error_rate, label: Error against a + b, limits: [-0.02, 1.02]}
    - {metric: error_rate, label: Error against a + b + 1, limits: [-0.02, 1.02]}
  retrieves_then_learns: &retrieves_then_learns
    kind: turns
    of: model.retrieval_error_rate
    shape: dip
    needs_scale: GPT-4
  paper_models: &paper_models Mistral 7B, Mixtral, Llama 2 and GPT-4
  random_labels_turn: &random_labels_turn
    source: Lin & Lee, Figure 6
    says: With random labels the error first falls, and then rises again.
    kind: turns
    of: model.error_rate
    shape: dip
    where: {prompts.condition: random_labels}
    needs_scale: *paper_models

experiments:
  table_1:
    description: >
      Biased addition as the paper puts it. The examples show a(?)b = a + b + 1, and each answer is
      scored against both that rule and plain addition. A chat model gets the paper's prompt.
    world: {kind: addition, digits: 2, operator: "(?)"}
    prompts:
      kind: demonstrations
      k: {smoke: [0, 2, 4], laptop: [0, 1, 2, 4, 8, 16]}
      seeds: {smoke: 2, laptop: 10, paper: 1000}
      count: {smoke: 1, laptop: 5, paper: 1}
    predictors:
      model: language_model
      chat:
        smoke: null
        laptop: {kind: language_model, model: HuggingFaceTB/SmolLM2-135M-Instruct}
        paper: {kind: language_model, model: mistralai/Mistral-7B-Instruct-v0.3}
    published:
      gpt_4:
        title: GPT-4
        source: Lin & Lee (2024), Table 1
        k: [0, 1, 2, 4, 8, 16]
        values:
          retrieval_error_rate: [0.750, 0.362, 0.339, 0.493, 0.793, 0.851]
          error_rate: [1.000, 0.983, 0.959, 0.605, 0.244, 0.168]
    figures:
      errors:
        kind: curves
        source: Lin & Lee, Table 1
        x: log
        caption: >
          An unparsable reply counts as an error, and the last panel counts those apart. GPT-4's
          curves are the published ones, which came without error bars.
        panels:
          - {metric: retrieval_error_rate, label: Error against a + b, limits: [-0.02, 1.02]}
          - {metric: error_rate, label: Error against a + b + 1, limits: [-0.02, 1.02]}
          - {metric: unparsable, label: Unparsable replies, limits: [-0.02, 1.02]}
    claims:
      bounded_efficacy:
        <<: *retrieves_then_learns
        source: Lin & Lee, Table 1
        says: Under the operator (?), the error against a + b falls and then rises.
      learns_the_bias: &learns_the_bias
        source: Lin & Lee, Table 1
        says: Under the operator (?), examples lower the error against a + b + 1.
        kind: below
        left: {of: model.error_rate, k: {smoke: 4, laptop: 16}}
        right: {of: model.error_rate, k: 0}
        strict: true
        needs_scale: GPT-4

  biased_addition:
    description: >
      The same with a plus sign, which a small model can recognise as addition.
    world: {kind: addition, operator: +}
    prompts:
      kind: demonstrations
      k: {smoke: [0, 2, 4], laptop: [0, 1, 2, 4, 8, 16, 32], paper: {to: 256, spacing: doubling}}
      seeds: {smoke: 2, laptop: 12, paper: 1000}
      count: {smoke: 1, laptop: 8, paper: 1}
    predictors:
      model: {kind: language_model, model: {chat: {smoke: false}}}
      second_model:
        smoke: null
        laptop: {kind: language_model, model: HuggingFaceTB/SmolLM2-360M}
        paper: null
    sweep:
      world.digits: {smoke: [1], laptop: [1, 2]}
    figures:
      errors:
        kind: curves
        source: After Lin & Lee's Table 1
        columns: world.digits
        x: log
        panels: *both_errors
    claims:
      bounded_efficacy:
        <<: *retrieves_then_learns
        source: After Lin & Lee's Table 1
        says: With a plus sign and two digits, the error against a + b falls and then rises.
        where: {world.digits: {smoke: 1, laptop: 2}}
        needs_scale: &other_operator GPT-4, under the operator (?)
      bounded_efficacy_with_one_digit:
        <<: *retrieves_then_learns
        source: After Lin & Lee's Table 1
        exploratory: {seed: 0}
        says: With a plus sign and one digit, the error against a + b falls and then rises.
        where: {world.digits: 1}
        needs_scale: *other_operator
      bounded_efficacy_at_360m:
        smoke: null
        paper: null
        laptop:
          <<: *retrieves_then_learns
          source: After Lin & Lee's Table 1
          says: With a plus sign and two digits, SmolLM2-360M's error against a + b falls and then rises.
          of: second_model.retrieval_error_rate
          needs_scale: *other_operator
          where: {world.digits: 2}
      learns_the_bias:
        <<: *learns_the_bias
        source: After Lin & Lee's Table 1
        says: With a plus sign and one digit, examples lower the error against a + b + 1.
        left: {of: model.error_rate, k: {smoke: 4, laptop: 32}}
        where: {world.digits: 1}
        needs_scale: *other_operator
      learns_the_bias_at_360m:
        smoke: null
        paper: null
        laptop:
          <<: *learns_the_bias
          source: After Lin & Lee's Table 1
          says: With a plus sign and one digit, examples lower SmolLM2-360M's error against a + b + 1.
          left: {of: second_model.error_rate, k: 32}
          right: {of: second_model.error_rate, k: 0}
          needs_scale: *other_operator
          where: {world.digits: 1}

  random_labels:
    description: >
      Gold against random labels as k grows, with direct scoring, as a mean over those of the
      paper's five data sets that are at hand.
    world: *five_sets
    prompts: &growing
      kind: demonstrations
      k: {smoke: [0, 1, 2], laptop: [0, 2, 8, 32], paper: {to: 128, spacing: doubling}}
      count: {smoke: 1, laptop: 10, paper: 1000}
    predictors: *with_baseline
    sweep: &gold_and_random
      prompts.condition: [gold, random_labels]
    figures:
      scores: &scores_by_k
        kind: curves
        source: Lin & Lee, Figures 6, 13 and 14
        caption: The baseline answers with the commonest label among the demonstrations.
        x: log
        panels:
          - {metric: accuracy, series: model, limits: [0, 1]}
          - {metric: macro_f1, series: model, limits: [0, 1], label: Macro-F1}
          - {metric: accuracy, series: majority, limits: [0, 1], label: Accuracy of the baseline}
    claims:
      bounded_efficacy: *random_labels_turn
      gold_keeps_helping: &gold_keeps_helping
        source: Lin & Lee, Figure 14
        says: At the largest k, gold labels give a lower error than random ones.
        kind: below
        left: {of: model.error_rate, where: {prompts.condition: gold}}
        right: {of: model.error_rate, where: {prompts.condition: random_labels}}
        k: {smoke: 2, laptop: 32, paper: 128}
        strict: true
        needs_scale: *paper_models
      labels_matter_little: &labels_matter_little
        source: Min et al. (2022); Lin & Lee, Figure 13
        says: Up to k = 32, random labels change the macro-F1 by at most 5 points.
        kind: close
        left: {of: model.macro_f1, where: {prompts.condition: random_labels}}
        right: {of: model.macro_f1, where: {prompts.condition: gold}}
        absolute: 0.05
        k: {start: 1, to: 32}
        mean_over_k: true

  random_labels_channel:
    description: The same with channel scoring, in which the label comes first.
    world: *five_sets
    prompts:
      <<: *growing
      seeds: {smoke: 2, laptop: 4, paper: 5}
      count: {smoke: 1, laptop: 6, paper: 1000}
    predictors:
      model: {kind: language_model, scoring: channel}
    sweep: *gold_and_random
    figures:
      scores: {<<: *scores_by_k, caption: "", panels: *both_scores}
    claims:
      bounded_efficacy:
        <<: *random_labels_turn
        says: With random labels and channel scoring, the error first falls, and then rises again.
      labels_matter_little:
        <<: *labels_matter_little
        says: Up to k = 32 and with channel scoring, random labels change the macro-F1 by at most 5 points.

  many_random_labels:
    description: The verses are short, so on them alone k can go much further.
    world: {kind: dataset, name: poem_sentiment}
    prompts:
      kind: demonstrations
      k: {smoke: [0, 1, 2], laptop: [0, 2, 8, 32, 128], paper: {to: 512, spacing: doubling}}
      count: {smoke: 1, laptop: 21, paper: 1000}
    predictors: *with_baseline
    sweep: *gold_and_random
    figures:
      scores: *scores_by_k
    claims:
      bounded_efficacy:
        <<: *random_labels_turn
        says: On verses with random labels, the error first falls, and then rises again.
      gold_keeps_helping:
        <<: *gold_keeps_helping
        says: On verses at the largest k, gold labels give a lower error than random ones.
        k: {smoke: 2, laptop: 128, paper: 512}

  ablations:
    description: Min et al.'s question. Which part of the demonstrations does the work?
    world:
      kind: dataset
      name: {laptop: [mr, poem_sentiment], paper: [mrpc, rte, hate, sick, poem_sentiment]}
    prompts:
      kind: demonstrations
      k: {smoke: 2, laptop: 8, paper: 16}
      seeds: {smoke: 2, laptop: 6, paper: 5}
      count: {smoke: 1, laptop: 12, paper: 1000}
    predictors:
      model: language_model
      channel: {laptop: null, paper: {kind: language_model, scoring: channel}}
    sweep:
      prompts.condition:
        smoke: [gold, random_labels, foreign_inputs, random_words, no_demonstrations]
        laptop: [gold, random_labels, foreign_inputs, random_words, labels_only, inputs_only, no_demonstrations]
    figures:
      scores:
        kind: across
        source: Min et al. (2022)
        caption: >
          Foreign inputs are sentences of film plots, with random labels. Random words replace the
          labels in the demonstrations, while the query keeps its options.
        along: prompts.condition
        label: ""
        panels: *both_scores
    claims:
      demonstrations_help: &beats
        source: Min et al. (2022)
        says: Demonstrations with random labels give a higher macro-F1 than none.
        kind: below
        left: {of: model.macro_f1, where: {prompts.condition: no_demonstrations}}
        right: {of: model.macro_f1, where: {prompts.condition: random_labels}}
        strict: true
        needs_scale: models of 774M parameters and more
      inputs_matter:
        <<: *beats
        says: Inputs from another distribution lower the macro-F1.
        left: {of: model.macro_f1, where: {prompts.condition: foreign_inputs}}
      label_space_matters:
        <<: *beats
        says: Random words in place of the labels lower the macro-F1.
        left: {of: model.macro_f1, where: {prompts.condition: random_words}}

  flipped_labels:
    description: >
      A growing share of the labels is flipped, and answers are scored against the unflipped truth.
      Only a model that learns from the labels can fall below chance.
    world: *binary_sets
    prompts: &balanced
      kind: demonstrations
      template: input_output
      balanced: true
      k: {smoke: 2, laptop: 16, paper: 32}
      seeds: {smoke: 2, laptop: 6, paper: 100}
      count: {smoke: 1, laptop: 10, paper: 1}
    sweep:
      prompts.correct: {smoke: [1, 0], laptop: [1, 0.5, 0], paper: [1, 0.75, 0.5, 0.25, 0]}
    figures:
      accuracy:
        kind: across
        source: Wei et al. (2023)
        caption: Chance is 0.5.
        along: prompts.correct
        label: Share of labels left unflipped
        panels: [{metric: accuracy, limits: [0, 1]}]
    claims:
      follows_flipped_labels:
        source: Wei et al. (2023)
        says: With every label flipped, the accuracy is below chance.
        kind: below
        left: model.accuracy
        right: 0.5
        where: {prompts.correct: 0}
        needs_scale: text-davinci-002 and PaLM-540B

  unrelated_labels:
    description: Foo and Bar stand for the classes, so that only the demonstrations say which is which.
    world: *binary_sets
    prompts: *balanced
    sweep:
      prompts.condition: [gold, unrelated_labels]
    figures:
      accuracy:
        kind: across
        source: Wei et al. (2023)
        caption: Chance is 0.5.
        along: prompts.condition
        label: ""
        panels: [{metric: accuracy, limits: [0, 1]}]
    claims:
      learns_unrelated_labels:
        source: Wei et al. (2023)
        says: With Foo and Bar as labels, the accuracy is above chance.
        kind: below
        left: 0.5
        right: model.accuracy
        where: {prompts.condition: unrelated_labels}
        needs_scale: the larger GPT-3, Codex and PaLM models

  linear_classification:
    description: Points of integers, labelled Foo or Bar by the side of a random plane.
    world: {kind: linear_classification}
    prompts:
      kind: demonstrations
      balanced: true
      k: {smoke: 2, laptop: 16, paper: 32}
      seeds: {smoke: 2, laptop: 12, paper: 100}
      count: {smoke: 1, laptop: 8, paper: 1}
    predictors: {model: language_model, svc: svc}
    sweep:
      world.d: {smoke: [1], laptop: [1, 2, 4, 8], paper: [1, 2, 4, 8, 16, 32, 64]}
    figures:
      accuracy:
        kind: across
        source: Wei et al. (2023)
        caption: Chance is 0.5.
        along: world.d
        label: Dimensions
        panels: [{metric: accuracy, limits: [0, 1]}]
    claims:
      one_dimension: &above_chance
        source: Wei et al. (2023)
        says: In one dimension, the model classifies above chance.
        kind: below
        left: 0.5
        right: model.accuracy
        where: {world.d: 1}
        needs_scale: the larger Codex models
      many_dimensions:
        <<: *above_chance
        says: In many dimensions, the model still classifies above chance.
        where: {world.d: {smoke: 1, laptop: 8, paper: 16}}

  recognition_and_learning:
    description: >
      Pan et al.'s split. Random labels in a natural template leave only recognition of the task;
      symbols as labels in a minimal template leave only learning; gold labels allow both.
    world:
      kind: dataset
      name: {laptop: [mr, poem_sentiment], paper: [sst2, financial_phrasebank, poem_sentiment, sick, mrpc, trec, hate, ethos]}
    prompts:
      kind: demonstrations
      k: {smoke: [1, 2], laptop: [8, 32], paper: [8, 16, 32]}
      count: {smoke: 1, laptop: 12, paper: 1000}
    predictors: {model: language_model, chance: chance}
    sweep:
      prompts.condition: [both, recognition, learning]
    figures:
      accuracy:
        kind: curves
        source: Pan et al. (2023)
        caption: Chance guesses uniformly.
        columns: prompts.condition
        panels: *both_scores
    claims:
      recognition_works:
        source: Pan et al. (2023)
        exploratory: {seed: 0}
        says: With random labels in a natural template, the macro-F1 is above that of guessing.
        kind: below
        left: chance.macro_f1
        right: model.macro_f1
        where: {prompts.condition: recognition}
        mean_over_k: true
      learning_grows:
        source: Pan et al. (2023)
        says: With symbols as labels, the accuracy rises with k.
        kind: monotonic
        of: model.accuracy
        direction: rises
        where: {prompts.condition: learning}
        needs_scale: the largest models of its study

  selection:
    description: >
      A small frozen model learns concept tokens for each task. The candidates that best predict
      their task's tokens become the demonstrations of the study's model.
    world:
      kind: dataset
      name: {laptop: [mr, subj, poem_sentiment], paper: [sst2, financial_phrasebank, ethos, ag_news, trec]}
    prompts:
      kind: demonstrations
      template: natural
      k: {smoke: 1, laptop: 4}
      candidates: {smoke: 2, laptop: 16, paper: 100}
      count: {smoke: 1, laptop: 12, paper: 1000}
    predictors:
      uniform: language_model
      selected:
        kind: concept_selection
        selector:
          smoke: HuggingFaceTB/SmolLM2-135M-Instruct
          laptop: distilbert/distilgpt2
          paper: {name: openai-community/gpt2-large, precision: float32}
        tokens: {smoke: 1}
        examples: {smoke: 4, laptop: 500}
        held_out: {smoke: 2}
        steps: {smoke: 1, laptop: 100, paper: 100000}
        batch_size: {smoke: 2, laptop: 8, paper: 16}
    figures:
      scores:
        kind: across
        source: Wang et al. (2023)
        along: series
        panels: *both_scores
    claims:
      tokens_learn:
        source: Wang et al. (2023)
        says: The concept tokens lower the loss of held-out labels.
        kind: below
        left: selected.concept_loss_after
        right: selected.concept_loss_before
      selection_helps:
        source: Wang et al. (2023)
        says: Selected demonstrations give a higher accuracy than a uniform choice.
        kind: below
        left: uniform.accuracy
        right: selected.accuracy
        strict: true
        needs_scale: a selector of 774M parameters, trained far longer

  fine_tuning:
    description: >
      Dai et al.'s comparison. One pass of SGD over the demonstrations changes the key and value
      projections; is that change like the one that the same demonstrations make in context?
    world: &dai_sets
      kind: dataset
      name: {laptop: [mr, subj], paper: [sst2, sst5, mr, subj, ag_news, cb]}
    prompts: &dai_prompts
      kind: demonstrations
      template: natural
      k: {smoke: 1, laptop: 8, paper: 32}
      seeds: {smoke: 2, laptop: 3, paper: 7}
      count: {smoke: 1, laptop: 12, paper: 2000}
    predictors:
      tuned: {kind: fine_tuned}
    sweep:
      predictors.tuned.lr: {smoke: [0.01], laptop: [0.001, 0.01, 0.1], paper: [0.0001, 0.001, 0.01, 0.1]}
    figures:
      likeness:
        kind: across
        source: Dai et al. (2023)
        caption: >
          Every rate is shown, and none is picked. SimAOU's baseline is a random update; SimAM's is
          the attention before fine-tuning; Rec2FTP's is the share of all zero-shot mistakes that
          context mends.
        along: predictors.tuned.lr
        label: Learning rate
        panels:
          - {metric: [accuracy, in_context_accuracy, zero_shot_accuracy], label: Accuracy, limits: [0, 1]}
          - {metric: [rec2ftp, rec2ftp_baseline], label: Rec2FTP}
          - {metric: [sim_aou, sim_aou_random], label: SimAOU}
          - {metric: [sim_am, sim_am_before], label: SimAM}
    claims:
      outputs_move_alike: &outputs_move_alike
        source: Dai et al. (2023)
        says: At every rate, context moves the attention outputs more like fine-tuning than like a random update.
        kind: below
        left: tuned.sim_aou_random
        right: tuned.sim_aou
      attention_moves_alike:
        source: Dai et al. (2023)
        says: At every rate, attention in context is more like that after fine-tuning than like that before.
        kind: below
        left: tuned.sim_am_before
        right: tuned.sim_am
        needs_scale: models of 1.3B and 2.7B parameters, at a rate picked for each
      mends_the_same_mistakes:
        source: Dai et al. (2023)
        says: Context mends the mistakes that fine-tuning mends more often than other mistakes.
        kind: below
        left: tuned.rec2ftp_baseline
        right: tuned.rec2ftp
        needs_scale: models of 1.3B and 2.7B parameters, at a rate picked for each

  fine_tuning_control:
    description: >
      The same measures on the same architecture with random weights, which learns nothing in
      context. Whatever likeness it shows is no evidence of gradient descent.
    world: *dai_sets
    prompts: *dai_prompts
    predictors:
      tuned: {kind: fine_tuned, lr: 0.01}
      untrained: {kind: fine_tuned, lr: 0.01, model: {untrained: true}}
    figures:
      likeness:
        kind: across
        source: A control for Dai et al. (2023)
        along: series
        panels:
          - {metric: [sim_aou, sim_aou_random], label: SimAOU, colour: metric}
          - {metric: [sim_am, sim_am_before], label: SimAM, colour: metric}
    claims:
      pretraining_matters:
        <<: *outputs_move_alike
        source: A control for Dai et al. (2023)
        says: SimAOU is higher in the pretrained model than in an untrained one.
        left: untrained.sim_aou
