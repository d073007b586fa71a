# The default study: "Dual Operating Modes of In-Context Learning" (Lin & Lee, 2024).
# Change any value and run `make`: only what depends on it is computed again.
# docs/study-file.md describes every key.

title: Dual operating modes of in-context learning
seed: 0

# YAML anchors, for what several experiments share. Nothing else reads this section.
define:
  # Four task groups with mu_m = w_m. delta sets sigma_mu² / sigma_x² and sigma_w² / sigma_y².
  - &tetrahedron {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
  # A task near group 1: 2 w_1 + w_2 + 0.2 w_3, scaled to unit norm. Its labels have no noise.
  - &near_group_1 {kind: fixed_task, blend: {1: 2, 2: 1, 3: 0.2}}

experiments:
  figure_3:
    description: >
      The two mechanisms. With little task noise, a few examples re-weight the groups (task
      retrieval); with much, or with many examples, the groups shift onto the task (task learning).
    world: *tetrahedron
    prompts:
      <<: *near_group_1
      k: [0, 1, 3, 7, 15, 31, 63, 127]
      # Any value can differ by scale. A scale that is not listed takes laptop's.
      count: {smoke: 200, laptop: 20000}
    predictors:
      bayes: {kind: bayes}
    metrics: [weight, w_distance]
    sweep:
      world.delta: {smoke: [1/81, 81], laptop: [1/81, 1/9, 1, 9, 81]}
    figures:
      figure_3b:
        kind: curves
        caption: >
          Shifting, re-weighting, the error of the predicted w, and the risk. Bands are one
          standard deviation across prompts, as in the paper.
        columns: world.delta
        panels:
          - {metric: w_distance_*, band: sd, limits: [0, 2]}
          - {metric: weight_*, band: sd, limits: [0, 1]}
          - {metric: w_distance, band: sd, limits: [0, 1.2]}
          - {metric: risk, band: sd, limits: [0, 1.2]}

  figure_4:
    description: A task is easier to learn the nearer it is to a centre of the prior.
    world: *tetrahedron
    prompts:
      <<: *near_group_1
      k: {to: 256, spacing: doubling}
      count: {smoke: 200, laptop: 80000}
    sweep:  # every combination runs
      world.delta: {smoke: [1/81], laptop: [1/81, 1/9, 1]}
      prompts.blend.1: {smoke: [1, 3], laptop: [1, 5/3, 3]}
    figures:
      figure_4_tasks:
        kind: geometry
        caption: The tasks c₁ w₁ + w₂ + 0.2 w₃, at unit norm. A larger c₁ is nearer to centre 1.
        parts: w
      figure_4:
        kind: curves
        caption: Bayes risk for the far, middle and near task.
        columns: world.delta
        panels: [{metric: risk, y: linear}]

  figure_5:
    description: >
      Early ascent. The inputs look like group 1's but the labels are group 2's, so the first
      examples retrieve the wrong function, and the risk rises before shifting brings it down.
    world: &early_ascent
      kind: linear_mixture
      arrangement: early_ascent
      d: 1
      sigma_mu: 0.05
      sigma_w: 0.05
      sigma_y: 2
    prompts: &misleading
      kind: fixed_task
      mu_group: 1
      w_group: 2
      k: {to: 131072, spacing: doubling}
      count: {smoke: 200, laptop: 10000}
    metrics: [weight, w_mean]
    bounds: [theorem_5_1]
    sweep:
      world.d: {smoke: [1, 3], laptop: [1, 2, 3, 5, 8]}
    figures:
      figure_5a:
        kind: curves
        caption: Risk with the bound of Theorem 5.1, and the mean posterior weights.
        columns: world.d
        where: {world.d: {smoke: [1, 3], laptop: [1, 2, 3]}}
        share_y: false
        panels: &ascent_panels
          - {metric: risk, y: linear}
          - {metric: risk, series: bayes, y: linear}
          - {metric: weight_*, y: linear, limits: [-0.03, 1.03]}
      figure_5b:
        kind: path
        caption: >
          The mean predicted w moves to centre 1 first, and then to the task. This is also the
          paper's Figure 8b.
        columns: world.d
      figure_8a:
        kind: curves
        caption: As Figure 5a, in every dimension.
        columns: world.d
        share_y: false
        panels: *ascent_panels

  figure_10:
    description: >
      Transformers pretrained on noisy labels approach the Bayes predictor, at five levels of task
      noise. Retrieval risk is measured against group 1's function.
    world: *tetrahedron
    prompts:
      <<: *near_group_1
      target_group: 1
      k: {to: 31}
      count: {smoke: 200, laptop: 20000, paper: 512000}
    predictors:
      bayes: {kind: bayes}
      transformer: {kind: transformer, snapshots: epochs}
    sweep:
      world.delta: {smoke: [1/16], laptop: [1/256, 1/64, 1/16, 1/4, 1]}
    figures:
      figure_10:
        kind: curves
        caption: A row for each third of training, which stands for one of the paper's epochs.
        columns: world.delta
        panels: &by_epoch
          - {metric: [risk, retrieval_risk], progress: 1/3, y: log, label: Risk after epoch 1}
          - {metric: [risk, retrieval_risk], progress: 2/3, y: log, label: Risk after epoch 2}
          - {metric: [risk, retrieval_risk], progress: 1, y: log, label: Risk after epoch 3}
