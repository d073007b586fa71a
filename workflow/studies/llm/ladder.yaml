# The same prompts for three sizes of one family of models. It can be run alone:
#
#   dualicl run workflow/studies/llm/ladder.yaml --scale workstation
title: What changes with the size of a language model
description: The same prompts, for three sizes of one family of models.

define:
  - &predictors
    model: {kind: language_model, model: {precision: {workstation: auto}, chat: false}}
  - &small HuggingFaceTB/SmolLM2-135M-Instruct
  - &sizes
    smoke: [*small]
    workstation: [HuggingFaceTB/SmolLM2-135M, HuggingFaceTB/SmolLM2-360M, HuggingFaceTB/SmolLM2-1.7B]
  - &largest {smoke: *small, workstation: HuggingFaceTB/SmolLM2-1.7B}
  - &by_size {kind: across, along: parameters}
  - &accuracy {metric: accuracy, limits: [0, 1]}
  - &probability {metric: probability_gain}
  - &paper_models Mistral 7B, Mixtral, Llama 2 and GPT-4

experiments:
  ladder_addition:
    smoke: &addition
      description: Biased addition of two digits, with a plus sign and with the paper's operator.
      world: {kind: addition, digits: 2}
      prompts:
        kind: demonstrations
        k: {smoke: [0, 1, 2], workstation: [0, 2, 8, 32, 64]}
        seeds: {smoke: 2, workstation: 20}
        count: {smoke: 1, workstation: 8}
      predictors: *predictors
      sweep:
        predictors.model.model.name: *sizes
        world.operator: ["+", "(?)"]
      figures:
        by_size:
          <<: *by_size
          columns: world.operator
          k: {smoke: [0, 2], workstation: [0, 2, 64]}
          panels: &errors
            - {metric: retrieval_error_rate, label: Error against a + b, limits: [-0.02, 1.02]}
            - {metric: error_rate, label: Error against a + b + 1, limits: [-0.02, 1.02]}
        by_k: {kind: curves, columns: world.operator, x: log, panels: *errors}
      claims:
        bounded_efficacy: &turns
          source: After Lin & Lee's Table 1
          says: With a plus sign, the largest model's error against a + b falls and then rises, by 0.1 each.
          kind: turns
          of: model.retrieval_error_rate
          shape: dip
          margin: 0.1
          where: &plus {predictors.model.model.name: *largest, world.operator: +}
          needs_scale: GPT-4
        bounded_efficacy_under_the_operator:
          <<: *turns
          source: Lin & Lee, Table 1
          says: Under (?), the largest model's error against a + b falls and then rises, by 0.1 each.
          where: &operator {predictors.model.model.name: *largest, world.operator: "(?)"}
        learns_the_bias: &learns
          source: After Lin & Lee's Table 1
          says: With a plus sign, examples lower the largest model's error against a + b + 1 by 0.1.
          kind: below
          left: {of: model.error_rate, k: {smoke: 2, workstation: 64}}
          right: {of: model.error_rate, k: 0}
          margin: 0.1
          where: *plus
          needs_scale: GPT-4
        learns_the_bias_under_the_operator:
          <<: *learns
          source: Lin & Lee, Table 1
          says: Under (?), examples lower the largest model's error against a + b + 1 by 0.1.
          where: *operator
    workstation: *addition

  ladder_random_labels:
    smoke: &random_labels
      description: Gold against random labels on film reviews.
      world: {kind: dataset, name: mr}
      prompts:
        kind: demonstrations
        template: input_output
        k: {smoke: [0, 1, 2], workstation: [0, 4, 32]}
        seeds: {smoke: 2, workstation: 16}
        count: {smoke: 2, workstation: 12}
      predictors: *predictors
      sweep:
        predictors.model.model.name: *sizes
        prompts.condition: [gold, random_labels]
      figures:
        by_size: {<<: *by_size, caption: At the largest k. Chance is an accuracy of 0.5., panels: [*accuracy, *probability]}
        by_k: {kind: curves, columns: predictors.model.model.name, x: log, panels: [*accuracy, *probability]}
      claims:
        gold_keeps_helping:
          source: Lin & Lee, Figure 14
          says: At the largest k and size, gold labels raise the probability gain by 0.03.
          kind: below
          left: {of: model.probability_gain, where: {prompts.condition: random_labels}}
          right: {of: model.probability_gain, where: {prompts.condition: gold}}
          margin: 0.03
          k: &most {smoke: 2, workstation: 32}
          where: {predictors.model.model.name: *largest}
          needs_scale: *paper_models
        bounded_efficacy:
          source: Lin & Lee, Figure 6
          says: >
            With random labels, the largest model's probability gain rises and then
            falls, by 0.03 each.
          kind: turns
          of: model.probability_gain
          shape: peak
          margin: 0.03
          where: {predictors.model.model.name: *largest, prompts.condition: random_labels}
          needs_scale: *paper_models
        size_helps:
          workstation:
            says: With gold labels at the largest k, the probability gain rises with each size.
            kind: monotonic
            of: model.probability_gain
            direction: rises
            along: predictors.model.model.name
            k: *most
            where: {prompts.condition: gold}
    workstation: *random_labels

  ladder_flipped_labels:
    smoke: &flipped_labels
      description: Film reviews whose labels are all right, or all flipped.
      world: {kind: dataset, name: mr}
      prompts:
        kind: demonstrations
        template: input_output
        balanced: true
        k: {smoke: 2, workstation: 16}
        seeds: {smoke: 2, workstation: 16}
        count: {smoke: 2, workstation: 20}
      predictors: *predictors
      sweep:
        predictors.model.model.name: *sizes
        prompts.correct: [1, 0]
      figures:
        by_size:
          <<: *by_size
          source: After Wei et al. (2023)
          caption: Answers are scored against the unflipped truth. Chance is an accuracy of 0.5.
          panels: [*accuracy, *probability]
      claims:
        follows_flipped_labels:
          source: Wei et al. (2023)
          says: With every label flipped, the largest model's accuracy is 0.1 below chance.
          kind: below
          left: model.accuracy
          right: 0.5
          margin: 0.1
          where: {predictors.model.model.name: *largest, prompts.correct: 0}
          needs_scale: text-davinci-002 and PaLM-540B
        notices_flipped_labels:
          source: After Wei et al. (2023)
          says: Flipping every label lowers the largest model's probability gain by 0.03.
          kind: below
          left: {of: model.probability_gain, where: {prompts.correct: 0}}
          right: {of: model.probability_gain, where: {prompts.correct: 1}}
          margin: 0.03
          where: {predictors.model.model.name: *largest}
    workstation: *flipped_labels
