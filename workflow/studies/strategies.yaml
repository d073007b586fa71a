# Memorising against generalising, over task diversity and training: docs/training-questions.md.
#
#   dualicl run strategies
title: Memorising and generalising
description: >
  Wurgaft et al. (2025) find that a transformer which is trained on a pool of tasks lies between two
  Bayesian predictors. One memorises the pool, and one knows only the distribution that the pool was drawn
  from. More tasks favour the second, and more training the first. Does a small GPT-2 do the same?
seed: 0

define:
  last: &last {smoke: 32, laptop: 4096}
  shared: &shared {source: Wurgaft et al., about: models, mean_over_k: true}
  small: &small {world.pool.size: 4}
  middle: &middle {world.pool.size: {smoke: 4, laptop: 32}}
  large: &large {world.pool.size: {smoke: 8, laptop: 256}}

experiments:
  strategies:
    title: By the pool's size and the training step
    description: >
      Linear tasks in 8 dimensions, with prompts from the pool. The position is 0 at ridge, which
      generalises, and 1 at the pool's posterior, which memorises. The learning rate is constant after
      its warm-up, so that snapshots differ only in the steps taken.
    world: {kind: linear_mixture, pool: {size: 4, d: 8}, sigma_mu: 0, sigma_w: 0, sigma_y: 0.5}
    prompts: {kind: prior, k: [2, 4, 6, 8, 10, 12, 15], count: {smoke: 50, laptop: 2000}}
    predictors:
      generalising: {kind: ridge, penalty: 0.25}  # sigma_y² over the variance of w
      memorising: bayes
      net:
        kind: transformer
        recipe: gpt2
        context: 16
        batch_size: 48
        steps: *last
        lr: 0.004
        schedule: constant
        warmup: 0.005
        seeds: {smoke: 1, laptop: 3}
        snapshots: {smoke: [4, 8], laptop: [32, 64, 128, 256, 512, 1024, 2048]}
    metrics: {kind: position, between: [generalising, memorising]}
    diagnosis: false
    sweep:
      world.pool.size: {smoke: [4, 8], laptop: [4, 8, 16, 32, 64, 128, 256]}
    figures:
      map:
        source: Wurgaft et al., the relative distance
        kind: phase
        caption: >
          In a hatched cell the model is further from each predictor than they are from each other, so
          its position says little.
        series: net
        metric: position
        along: step
        rows_by: world.pool.size
      by_step:
        kind: across
        caption: Means over k and seeds, with 95% intervals.
        along: step
        k: mean
        panels:
          - {metric: position, series: net, colour: sweep, y: linear}
          - {metric: off_line, series: net, colour: sweep, y: log}
    claims:
      near_the_line:
        <<: *shared
        says: Every trained model is nearer to the line between the two predictors than half of its length.
        kind: below
        left: net.off_line
        right: 0.25
      small_pool_is_memorised:
        <<: *shared
        says: With 4 tasks, the model ends nearer to the memorising predictor.
        kind: below
        left: 0.5
        right: net.position
        where: *small
      large_pool_generalises:
        <<: *shared
        says: With 256 tasks, it ends nearer to the generalising one.
        kind: below
        left: net.position
        right: 0.5
        where: *large
      diversity_favours_generalising:
        <<: *shared
        says: Each fourfold pool moves the trained model towards the generalising predictor.
        kind: monotonic
        of: net.position
        direction: falls
        along: world.pool.size
        where: {world.pool.size: {smoke: [4, 8], laptop: [4, 16, 64, 256]}}
      generalising_is_transient:
        source: Wurgaft et al.
        says: >
          With 32 tasks, the model is nearer to the generalising predictor after an eighth of its training,
          and to the memorising one at the end. At the first of those it is near their line, and so not just untrained.
        kind: all_of
        claims:
          - {kind: below, left: {of: net.position, progress: 1/8}, right: 0.5, where: *middle, mean_over_k: true}
          - {kind: below, left: {of: net.off_line, progress: 1/8}, right: 0.25, where: *middle, mean_over_k: true}
          - {kind: below, left: 0.5, right: net.position, where: *middle, mean_over_k: true}
      memorising_takes_superlinear_time:
        <<: *shared
        says: With 128 tasks and four times the steps, the model has memorised less than with 32.
        kind: below
        left: {of: net.position, where: {world.pool.size: {smoke: 8, laptop: 128}}}
        right: {of: net.position, where: *middle, progress: 1/4}
