title: Task diversity
description: >
  Raventós et al. (2023) find that past a threshold in the number of pretraining tasks, a
  transformer leaves its own prior's posterior and solves new tasks. At laptop scale our model is
  fast_v1, not a standard transformer.

define:
  # At paper scale, the GPT-2 and triangular schedule of Raventós et al.
  raventos_net: &raventos_net
    kind: transformer
    recipe: {laptop: fast_v1, workstation: gpt2, paper: paper}
    context: {laptop: 8, paper: 16}
    layers: {smoke: 1, laptop: 3, paper: 8}
    width: {laptop: 32, workstation: 64, paper: 128}
    heads: {laptop: 2, workstation: 4}
    optimizer: {paper: adam}
    lr: {laptop: 0.01, workstation: 0.012, paper: 1e-3}
    weight_decay: 0
    schedule: {paper: linear}
    warmup: {paper: 0.5}
    batch_size: {smoke: 16, laptop: 128, paper: 256}
    steps: {smoke: 30, laptop: 2400, workstation: 4000, paper: 500000}
    seeds: {workstation: 3}
  raventos_one_seed: &raventos_one_seed {laptop: true, workstation: false}
  raventos_world: &raventos_world
    kind: linear_mixture
    pool: {size: 4, d: {laptop: 4, paper: 8}}
    sigma_mu: 0
    sigma_w: 0
    sigma_y: 0.5
  raventos_prompts: &raventos_prompts
    kind: prior
    k: {to: {laptop: 7, paper: 15}}
    count: {smoke: 50, laptop: 5000, paper: 2048}
  # sigma_y² over the variance of w: Bayes for an endless pool.
  raventos_ridge: &raventos_ridge {kind: ridge, penalty: 0.25}

experiments:
  raventos_pool:
    title: By the size of the pool
    description: >
      Pretraining on a finite pool of M linear tasks. Bayes is the pool's posterior (dMMSE), which
      the training loss favours; ridge is Bayes for the distribution that the pool was drawn from.
    world: *raventos_world
    prompts: *raventos_prompts
    predictors:
      net: {<<: *raventos_net, snapshots: {smoke: epochs, laptop: all}}
      bayes: bayes
      ridge: *raventos_ridge
    compare_with: ridge
    diagnosis: false
    sweep:
      prompts.tasks: {smoke: [fresh], laptop: [from_pool, fresh]}
      world.pool.size:
        smoke: [4]
        laptop: [4, 16, 64, 256, 1024]
        paper: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536,
                131072, 262144, 524288, 1048576]
    figures:
      raventos_pool_size:
        source: Raventós et al., the task diversity threshold
        kind: across
        caption: >
          Means over k; the paper also divides by d. The lines for Bayes and ridge in the lower
          rows are the gap between the two references, which closes by itself as the pool grows.
        along: world.pool.size
        x: log
        k: mean
        columns: prompts.tasks
        panels:
          - {metric: risk, y: linear}
          - {metric: gap_to_bayes, y: log, label: Gap to the pool's posterior}
          - {metric: gap_to_ridge, y: log}
      raventos_training:
        source: Raventós et al., the effect of more training
        kind: across
        caption: >
          Means over k, at snapshots of one run for each pool. Unlike the paper's separate runs,
          these also differ in how far the learning rate has decayed.
        along: step
        x: log
        k: mean
        where: {world.pool.size: {smoke: 4, laptop: [4, 16, 64, 256, 1024], paper: [16, 1024, 16384, 32768, 1048576]}}
        columns: prompts.tasks
        panels:
          - {metric: gap_to_bayes, series: net, colour: sweep, y: log, label: Gap to the pool's posterior}
          - {metric: gap_to_ridge, series: net, colour: sweep, y: log}
    claims:
      small_pool:
        source: Raventós et al.
        exploratory: {seed: 0}
        says: With 4 tasks the model is nearer to the pool's posterior than to ridge.
        kind: below
        left: net.gap_to_bayes
        right: net.gap_to_ridge
        where: {world.pool.size: 4}
        mean_over_k: true
      large_pool:
        source: Raventós et al.
        exploratory: {seed: 0}
        says: With a large pool it is nearer to ridge, although the pool's posterior has the lower training loss.
        kind: below
        left: net.gap_to_ridge
        right: net.gap_to_bayes
        where: {world.pool.size: &raventos_large {smoke: 4, laptop: 1024, paper: 65536}}
        mean_over_k: true
      moves_to_ridge:
        source: Raventós et al.
        exploratory: {seed: 0}
        says: In these runs, the gap to ridge falls at each of the pool's first three enlargements.
        kind: monotonic
        each_seed: *raventos_one_seed
        of: net.gap_to_ridge
        direction: falls
        along: world.pool.size
        where: {world.pool.size: {smoke: 4, laptop: [4, 16, 64, 256], paper: [4, 64, 1024, 16384]}}
        mean_over_k: true
      references_converge:
        about: paper
        source: Raventós et al.
        exploratory: {seed: 0}
        says: The pool's posterior itself nears ridge as the pool grows.
        kind: monotonic
        of: ridge.gap_to_bayes
        direction: falls
        along: world.pool.size
        where: {world.pool.size: {smoke: 4, laptop: [4, 16, 64, 256, 1024], paper: [4, 64, 1024, 16384]}}
        mean_over_k: true
      solves_fresh_tasks:
        source: Raventós et al.
        exploratory: {seed: 0}
        says: With a large pool, the model has a lower risk on fresh tasks than the pool's posterior, on the longest prompts.
        kind: below
        left: net.risk
        right: bayes.risk
        where: {world.pool.size: *raventos_large, prompts.tasks: fresh}
        k: {laptop: [7], paper: [15]}

  raventos_longer:
    title: With longer training
    description: >
      The paper's test of the threshold. Whole runs of two lengths are compared, on fresh tasks.
    world: *raventos_world
    prompts: {<<: *raventos_prompts, tasks: fresh}
    predictors: {net: *raventos_net, ridge: *raventos_ridge}
    compare_with: ridge
    diagnosis: false
    sweep:
      world.pool.size:
        {smoke: [4], laptop: [16, 1024], workstation: [16, 64, 256, 1024], paper: [4096, 16384, 32768, 65536]}
      predictors.net.steps: {smoke: [30], laptop: [800, 2400], workstation: [1000, 4000], paper: [500000, 1000000]}
    figures:
      raventos_longer:
        source: Raventós et al., the effect of more training
        kind: across
        caption: Means over k.
        along: predictors.net.steps
        label: Training steps
        k: mean
        panels:
          - {metric: gap_to_bayes, series: net, y: log, label: Gap to the pool's posterior}
          - {metric: gap_to_ridge, series: net, y: log}
    claims:
      training_leaves_ridge: &raventos_longer
        source: Raventós et al.
        exploratory: {seed: 0}
        says: With a small pool, the longer run ends further from ridge.
        kind: monotonic
        each_seed: *raventos_one_seed
        of: net.gap_to_ridge
        direction: rises
        along: predictors.net.steps
        where: {world.pool.size: {smoke: 4, laptop: 16, paper: 4096}}
        mean_over_k: true
      training_nears_ridge:
        <<: *raventos_longer
        says: With a large pool, the longer run ends nearer to ridge.
        direction: falls
        where: {world.pool.size: *raventos_large}
      training_leaves_the_pool:
        <<: *raventos_longer
        says: With a large pool, the longer run ends further from the pool's posterior.
        of: net.gap_to_bayes
        where: {world.pool.size: *raventos_large}

  raventos_task_noise:
    title: From a pool to a mixture
    description: >
      From a finite pool to Lin & Lee's world: each of four pool tasks is spread by \(\sigma_w\). The
      prompts are the same fresh tasks throughout.
    world: *raventos_world
    prompts:
      <<: *raventos_prompts
      world: {kind: linear_functions, d: {laptop: 4, paper: 8}, sigma_y: 0.5}
    predictors:
      net: {<<: *raventos_net, steps: {smoke: 30, laptop: 2400, workstation: 1000, paper: 500000}}
      bayes: bayes
      pool_posterior: {kind: bayes, world: {sigma_w: 0}}
      ridge: *raventos_ridge
    compare_with: [pool_posterior, ridge]
    metrics: modes
    diagnosis: false
    sweep:
      world.sigma_w: {smoke: [0], laptop: [0, 1/8, 1/4, 1/2, 1]}
    figures:
      raventos_task_noise:
        source: Our own, joining Raventós et al. to Lin & Lee
        kind: across
        caption: >
          Means over k. Task noise takes Bayes from the posterior of the four bare tasks, which can
          only retrieve, towards ridge, which can only learn. Bayes keeps a gap to ridge, since its
          prior is centred on the pool.
        along: world.sigma_w
        k: mean
        panels:
          - {metric: gap_to_pool_posterior, series: [bayes, net, ridge], y: linear}
          - {metric: gap_to_ridge, series: [bayes, net, pool_posterior], y: linear}
          - {metric: retrieval_share, series: bayes, limits: [0, 1.02]}
    claims:
      bayes_moves_to_ridge:
        source: Our conjecture
        exploratory: {seed: 0}
        says: Task noise moves the exact posterior towards ridge, as a larger pool does.
        kind: monotonic
        of: bayes.gap_to_ridge
        direction: falls
        along: world.sigma_w
        mean_over_k: true
      model_moves_to_ridge:
        source: Our conjecture
        exploratory: {seed: 0}
        says: Of these runs, one with more task noise is nearer to ridge.
        kind: monotonic
        each_seed: *raventos_one_seed
        of: net.gap_to_ridge
        direction: falls
        along: world.sigma_w
        mean_over_k: true
      ends_nearer_ridge:
        source: Our conjecture
        exploratory: {seed: 0}
        says: With \(\sigma_w = 1\), the model of four tasks is nearer to ridge than to the pool's posterior.
        kind: below
        left: net.gap_to_ridge
        right: net.gap_to_pool_posterior
        where: {world.sigma_w: {smoke: 0, laptop: 1}}
        mean_over_k: true
      retrieval_gives_way:
        source: Lin & Lee's two modes
        exploratory: {seed: 0}
        says: As task noise grows, the posterior owes less to retrieving a task and more to learning one.
        kind: monotonic
        of: bayes.retrieval_share
        direction: falls
        along: world.sigma_w
        k: {laptop: [7], paper: [15]}
