title: Transformers against Bayes
description: >
  Appendix D. Does pretraining reach the Bayes predictor? Below the scale paper, our GPT-2 is far
  smaller than the paper's, and is trained in our own way. The recipe fast is no standard transformer: it
  reads keys and values from the raw examples and from its own errors. Legends say which network ran.

define:
  # Four task groups with mu_m = w_m. delta sets sigma_mu² / sigma_x² and sigma_w² / sigma_y².
  - &tetrahedron {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
  # A task near group 1: 2 w_1 + w_2 + 0.2 w_3, scaled to unit norm. Its labels have no noise.
  - &near_group_1 {kind: fixed_task, blend: {1: 2, 2: 1, 3: 0.2}}
  # `make` has time for two short runs on each of Figure 10's priors.
  - &gpt2
    kind: transformer
    recipe: {laptop: gpt2, paper: paper}
    steps: {smoke: 30, laptop: 900, workstation: 6500, paper: 30000}
    seeds: {smoke: 2, laptop: 2, workstation: 3, paper: 1}
  # On the other priors it has time only for one run of `fast`.
  - &gpt2_or_fast
    kind: transformer
    recipe: {laptop: fast, workstation: gpt2, paper: paper}
    seeds: {workstation: 3}
  - &fast {kind: transformer, steps: 1100}

# Up to three seeds decide little about a recipe, so these claims are about each seed's weights.
experiments:
  figure_10:
    title: By task noise
    description: >
      Networks pretrained on noisy labels, at five levels of task noise. The retrieval risk is
      measured against group 1's function.
    world: *tetrahedron
    prompts: &biased
      <<: *near_group_1
      target_group: 1
      k: {to: 31}
      count: {smoke: 200, laptop: 3000, workstation: 10000, paper: 512000}
    predictors: &by_epoch_predictors
      bayes: {kind: bayes}
      transformer: {<<: *gpt2, snapshots: epochs}
      fast: {workstation: {<<: *fast, snapshots: epochs}}
    diagnosis: false
    sweep:
      world.delta: &deltas {smoke: [1/16], laptop: [1/256, 1/64, 1/16, 1/4, 1]}
    figures:
      figure_10: &by_epoch
        source: Figure 10 of the paper
        kind: curves
        caption: >
          Risk and retrieval risk after each third of training, which stands for one of the paper's
          epochs.
        columns: world.delta
        panels:
          - &epoch {metric: [risk, retrieval_risk], y: log, progress: 1/3, label: Risk after epoch 1}
          - {<<: *epoch, progress: 2/3, label: Risk after epoch 2}
          - {<<: *epoch, progress: 1, label: Risk after epoch 3}
    claims:
      approaches: &approaches
        exploratory: {seed: 0}
        source: Figure 10
        says: At every task noise, the gap to Bayes is smaller after the last epoch than the first.
        kind: below
        left: {of: transformer.gap_to_bayes, progress: 1}
        right: {of: transformer.gap_to_bayes, progress: 1/3}
        each_seed: true
        mean_over_k: true
      matches: &matches
        exploratory: {seed: 0}
        source: Figure 10
        says: At every task noise, the risk averaged over k is within 25% of Bayes.
        kind: close
        left: transformer.risk
        right: bayes.risk
        within: 0.25
        each_seed: true
        mean_over_k: true

  trained_efficacy:
    title: Bounded efficacy in a trained model
    description: Figure 10's model for δ = 1/16, with biased labels and with correct ones on the same inputs.
    world: *tetrahedron
    prompts: *biased
    predictors: {bayes: bayes, transformer: *gpt2}
    diagnosis: false
    sweep:
      prompts.labels: [given, correct]
    figures:
      trained_efficacy:
        kind: curves
        caption: The risk against group 1's function.
        columns: prompts.labels
        panels: [{metric: retrieval_risk, y: log}]
    claims:
      trained_efficacy:
        exploratory: {seed: 0}
        source: Figure 10
        says: >
          Under biased labels, the network's retrieval risk at least halves and then rises
          again, and at k = 31 it is above that under correct labels.
        kind: all_of
        claims:
          - {kind: turns, of: transformer.retrieval_risk, shape: dip, by: 0.5, where: {prompts.labels: given},
             each_seed: true}
          - {kind: below, left: 0, right: transformer.retrieval_risk, control: {prompts.labels: correct}, k: 31,
             strict: true, each_seed: true}

  figure_11:
    title: By the number of groups
    description: Networks on the five regular polyhedra, with the task \(2 w_1 + w_2\).
    world: *tetrahedron
    prompts: &between_two
      kind: fixed_task
      blend: {1: 2, 2: 1}
      target_group: 1
      k: {to: 31}
      count: {smoke: 200, laptop: 10000, paper: 51200}
    predictors: &on_other_priors
      <<: *by_epoch_predictors
      transformer: {<<: *gpt2_or_fast, snapshots: epochs}
    diagnosis: false
    sweep:
      world.arrangement: &solids
        smoke: [tetrahedron]
        laptop: [tetrahedron, octahedron, cube, icosahedron, dodecahedron]
    figures:
      figure_11: {<<: *by_epoch, source: Figure 11 of the paper, columns: world.arrangement}
    claims:
      approaches:
        <<: *approaches
        source: Figure 11
        says: For every solid, the gap to Bayes is smaller after the last epoch than the first.
      matches:
        <<: *matches
        source: Figure 11
        says: For every solid, the risk averaged over k is within 25% of Bayes.
      harder: &harder
        exploratory: {seed: 0}
        source: Figure 11
        says: The more groups, the larger the network's gap to Bayes.
        kind: monotonic
        of: transformer.gap_to_bayes
        direction: rises
        along: world.arrangement
        mean_over_k: true
        each_seed: true

  figure_12:
    title: By dimension
    description: Networks in d dimensions, with the d basis vectors as centres.
    world: &basis {kind: linear_mixture, arrangement: basis, d: 2, delta: 1/16}
    prompts:
      <<: *between_two
      count: {smoke: 200, laptop: 5000, paper: 256000}
    predictors: *on_other_priors
    diagnosis: false
    sweep:
      world.d: &dimensions {smoke: [8], laptop: [2, 4, 8, 16, 32]}
    figures:
      figure_12: {<<: *by_epoch, source: Figure 12 of the paper, columns: world.d}
    claims:
      approaches:
        <<: *approaches
        source: Figure 12
        says: In every dimension, the gap to Bayes is smaller after the last epoch than the first.
      matches:
        <<: *matches
        source: Figure 12
        says: In every dimension, the risk averaged over k is within 25% of Bayes.
      harder:
        <<: *harder
        source: Figure 12
        says: The higher the dimension, the larger the network's gap to Bayes.
        along: world.d

  prior_by_noise: &on_the_prior
    title: On their own prior, by task noise
    description: >
      Figure 10's models on prompts from their own prior, where Bayes is optimal, beside the two
      predictors that have one mode only.
    world: *tetrahedron
    prompts: {kind: prior, k: {to: 31}, count: {smoke: 100, laptop: 3000, workstation: 10000}}
    predictors: &with_each_mode
      bayes: {kind: bayes}
      reweighting_only: {kind: reweighting_only}
      shifting_only: {kind: shifting_only}
      transformer: *gpt2
      fast: {workstation: *fast}
    diagnosis: false
    sweep: {world.delta: *deltas}
    figures:
      gaps: &gaps
        kind: across
        caption: The squared gap to Bayes, and the risk, each averaged over k.
        along: world.delta
        k: mean
        x: log
        panels: [{metric: gap_to_bayes, y: log}, {metric: risk, y: log}]
    claims:
      near_bayes: &near_bayes
        exploratory: {seed: 0}
        source: Beyond the paper
        says: At every task noise, the mean gap to Bayes is at most 5% of the Bayes risk.
        kind: below
        left: transformer.gap_to_bayes
        right: {of: bayes.risk, times: 0.05}
        each_seed: true
        mean_over_k: true
      both_modes: &both_modes
        exploratory: {seed: 0}
        source: Beyond the paper
        says: At every task noise, the model is nearer to Bayes than either mode alone is.
        kind: least
        among: [transformer.gap_to_bayes, reweighting_only.gap_to_bayes, shifting_only.gap_to_bayes]
        winner: transformer.gap_to_bayes
        each_seed: true
        mean_over_k: true

  prior_by_groups:
    <<: *on_the_prior
    title: On their own prior, by groups
    description: The same for Figure 11's models.
    predictors: &others_with_each_mode {<<: *with_each_mode, transformer: *gpt2_or_fast}
    sweep: {world.arrangement: *solids}
    figures: {gaps: {<<: *gaps, along: world.arrangement, x: linear}}
    claims:
      near_bayes:
        <<: *near_bayes
        says: For every solid, the mean gap to Bayes is at most 5% of the Bayes risk.
      both_modes:
        <<: *both_modes
        says: For every solid, the model is nearer to Bayes than either mode alone is.

  prior_by_dimension:
    <<: *on_the_prior
    title: On their own prior, by dimension
    description: The same for Figure 12's models.
    world: *basis
    predictors: *others_with_each_mode
    sweep: {world.d: *dimensions}
    figures: {gaps: {<<: *gaps, along: world.d}}
    claims:
      near_bayes:
        <<: *near_bayes
        says: Up to d = 8, the mean gap to Bayes is at most 5% of the Bayes risk.
        where: {world.d: {smoke: [8], laptop: [2, 4, 8]}}
      near_bayes_in_many:
        <<: *near_bayes
        says: In every dimension, the mean gap to Bayes is at most 10% of the Bayes risk.
        right: {of: bayes.risk, times: 0.1}
      both_modes:
        <<: *both_modes
        says: In every dimension, the model is nearer to Bayes than either mode alone is.

  trained_modes:
    title: Which mode a trained model is in
    description: >
      Which predictor is the network nearest to, by k and by training step? It is Figure 10's
      model for δ = 1/4, whose crossover lies within its context.
    world: {<<: *tetrahedron, delta: {smoke: 1/16, laptop: 1/4}}
    prompts:
      <<: *near_group_1
      k: [0, 1, 2, 4, 8, 16, 31]
      count: {smoke: 100, laptop: 2000, workstation: 5000, paper: 5000}
    predictors:
      bayes: {kind: bayes}
      reweighting_only: {kind: reweighting_only}
      shifting_only: {kind: shifting_only}
      ridge: {kind: ridge, penalty: 1}  # with 1 / δ it would equal shifting_only on this prior
      transformer: {<<: *gpt2, snapshots: all}
    compare_with: [reweighting_only, shifting_only, ridge]
    metrics: [{kind: implied_w, prompts: {smoke: 5, laptop: 100, workstation: 200, paper: 200}}]
    figures:
      distances:
        kind: curves
        caption: >
          The trained model's distance to four predictors, and the distance of Bayes itself to the
          other three.
        x: log
        panels:
          - {metric: gap_to_*, series: transformer, y: log, label: Mean squared distance}
          - {metric: gap_to_*, series: bayes, y: log, label: Mean squared distance of Bayes}
      distances_in_training:
        kind: curves
        caption: The same distances at each snapshot of training.
        x: log
        panels:
          - &in_training {metric: gap_to_bayes, series: transformer, progress: all, y: log}
          - {<<: *in_training, metric: gap_to_reweighting_only}
          - {<<: *in_training, metric: gap_to_shifting_only}
          - {<<: *in_training, metric: gap_to_ridge}
      implied_w:
        kind: curves
        caption: >
          The weights that each predictor acts on, by least squares on its answers to 12 fresh
          queries per prompt.
        x: log
        panels:
          - {metric: "implied_w_[1-3]", series: [bayes, transformer], y: linear}
          - {metric: implied_w_distance, y: linear}
    claims:
      not_just_retrieval: &nearer_to_bayes
        exploratory: {seed: 0}
        source: Beyond the paper
        says: From k = 2 the model is nearer to Bayes than to re-weighting alone.
        kind: below
        left: transformer.gap_to_bayes
        right: transformer.gap_to_reweighting_only
        each_seed: true
        k: {start: 2}
      not_just_shifting:
        <<: *nearer_to_bayes
        says: Up to k = 8 the model is nearer to Bayes than to shifting alone.
        right: transformer.gap_to_shifting_only
        k: {to: 8}
      not_ridge:
        <<: *nearer_to_bayes
        says: At every k the model is nearer to Bayes than to ridge.
        right: transformer.gap_to_ridge
        k: {to: 31}
