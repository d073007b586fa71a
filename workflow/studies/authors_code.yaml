# Figures 10 to 12 as the authors' released code ran them, where that differs from the paper's
# text (docs/paper.md). The default study follows the text.
#
#   make ARGS="--configfile workflow/studies/authors_code.yaml --directory authors_code"

title: Figures 10 to 12 as the authors' code ran them

define:
  # At paper scale: Adam with coupled weight decay, not AdamW. Smaller scales use the fast recipe.
  - &predictors
    bayes: {kind: bayes}
    transformer: {kind: transformer, snapshots: epochs, optimizer: {paper: adam}}
  # The task is 3 w₁ + w₂, not 2 w₁ + w₂, for every prior but the tetrahedron.
  - &prompts
    kind: fixed_task
    blend: {1: 3, 2: 1}
    target_group: 1
    k: {to: 31}
    count: {smoke: 200, laptop: 10000, paper: 51200}
  - &figure
    kind: curves
    caption: A row for each third of training, which stands for one of the paper's epochs.
    panels:
      - &epoch {metric: [risk, retrieval_risk], y: log, progress: 1/3, label: Risk after epoch 1}
      - {<<: *epoch, progress: 2/3, label: Risk after epoch 2}
      - {<<: *epoch, progress: 1, label: Risk after epoch 3}
  - &shared {predictors: *predictors, diagnosis: false, figures: {curves: *figure}}

experiments:
  figure_10:
    <<: *shared
    world: {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
    prompts:
      <<: *prompts
      blend: {1: 2, 2: 1, 3: 0.2}
      count: {smoke: 200, laptop: 20000, paper: 512000}
    sweep:
      world.delta: {smoke: [1/16], laptop: [1/256, 1/64, 1/16, 1/4, 1]}
    figures:
      curves: {<<: *figure, columns: world.delta}

  figure_11_with_4:
    <<: *shared
    world: {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
    prompts: {<<: *prompts, blend: {1: 2, 2: 1}}

  figure_11_with_6_and_8:
    <<: *shared
    world: {kind: linear_mixture, arrangement: octahedron, delta: 1/16}
    prompts: *prompts
    sweep:
      world.arrangement: {smoke: [cube], laptop: [octahedron, cube]}
    figures:
      curves: {<<: *figure, columns: world.arrangement}

  figure_11_with_12:
    <<: *shared
    description: The code's twelve centres form a cuboctahedron, not an icosahedron.
    world:
      kind: linear_mixture
      delta: 1/16
      mu: &cuboctahedron [
        [0.70710678, 0.70710678, 0], [0.70710678, 0, 0.70710678],
        [0, 0.70710678, 0.70710678], [0.70710678, -0.70710678, 0],
        [0.70710678, 0, -0.70710678], [0, 0.70710678, -0.70710678],
        [-0.70710678, 0.70710678, 0], [-0.70710678, 0, 0.70710678],
        [0, -0.70710678, 0.70710678], [-0.70710678, -0.70710678, 0],
        [-0.70710678, 0, -0.70710678], [0, -0.70710678, -0.70710678],
      ]
      w: *cuboctahedron
    prompts: *prompts

  figure_11_with_20:
    <<: *shared
    description: >
      The code lists the dodecahedron's vertices in one order for mu and in another for w, so 13 of
      the 20 groups have mu_m ≠ w_m.
    world:
      kind: linear_mixture
      delta: 1/16
      mu: [
        [0.57735027, 0.57735027, 0.57735027], [0, 0.35682209, 0.93417236],
        [0.35682209, 0.93417236, 0], [0.93417236, 0, 0.35682209],
        [0, 0.35682209, -0.93417236], [0.35682209, -0.93417236, 0],
        [0.93417236, 0, -0.35682209], [0, -0.35682209, 0.93417236],
        [-0.35682209, 0.93417236, 0], [-0.93417236, 0, 0.35682209],
        [0, -0.35682209, -0.93417236], [-0.35682209, -0.93417236, 0],
        [-0.93417236, 0, -0.35682209], [0.57735027, 0.57735027, -0.57735027],
        [0.57735027, -0.57735027, 0.57735027], [0.57735027, -0.57735027, -0.57735027],
        [-0.57735027, 0.57735027, 0.57735027], [-0.57735027, 0.57735027, -0.57735027],
        [-0.57735027, -0.57735027, 0.57735027], [-0.57735027, -0.57735027, -0.57735027],
      ]
      w: [
        [0.57735027, 0.57735027, 0.57735027], [0.57735027, 0.57735027, -0.57735027],
        [0, 0.35682209, 0.93417236], [0.35682209, 0.93417236, 0],
        [0.93417236, 0, 0.35682209], [0, 0.35682209, -0.93417236],
        [0.35682209, -0.93417236, 0], [0.93417236, 0, -0.35682209],
        [0, -0.35682209, 0.93417236], [-0.35682209, 0.93417236, 0],
        [-0.93417236, 0, 0.35682209], [0, -0.35682209, -0.93417236],
        [-0.35682209, -0.93417236, 0], [-0.93417236, 0, -0.35682209],
        [0.57735027, -0.57735027, 0.57735027], [0.57735027, -0.57735027, -0.57735027],
        [-0.57735027, 0.57735027, 0.57735027], [-0.57735027, 0.57735027, -0.57735027],
        [-0.57735027, -0.57735027, 0.57735027], [-0.57735027, -0.57735027, -0.57735027],
      ]
    prompts: *prompts

  figure_12:
    <<: *shared
    world: {kind: linear_mixture, arrangement: basis, d: 2, delta: 1/16}
    prompts:
      <<: *prompts
      count: {smoke: 200, laptop: 5000, paper: 256000}
    sweep:
      world.d: {smoke: [2], laptop: [2, 4, 8, 16, 32]}
    figures:
      curves: {<<: *figure, columns: world.d}
