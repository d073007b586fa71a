title: Which algorithm?
description: >
  Akyürek et al. (2022) ask which textbook learning algorithm a transformer's predictions are
  nearest to, and build transformers that run those algorithms.

define:
  akyurek_one_seed: &akyurek_one_seed {laptop: true, workstation: false}

experiments:
  akyurek_algorithms:
    title: By depth and width
    description: >
      Which learning algorithm a transformer is nearest to on noiseless linear functions, by its
      depth and width.
    world: &akyurek_world {kind: linear_functions, d: {laptop: 4, paper: 8}}
    prompts: &akyurek_prompts
      kind: prior
      k: {to: {smoke: 4, laptop: 8, paper: 39}}
      count: {smoke: 100, laptop: 22000, paper: 20000}
    predictors:
      net: &akyurek_net
        kind: transformer
        recipe: {laptop: paper, workstation: gpt2}  # gates would change what one layer can do
        layers: &akyurek_layers {smoke: 1, laptop: 4, workstation: 8, paper: 16}
        width: &akyurek_width {smoke: 16, laptop: 32, workstation: 64, paper: 512}
        heads: 4
        context: {laptop: 9, paper: 40}
        steps: {smoke: 30, laptop: 2500, workstation: 3000, paper: 500000}
        batch_size: {smoke: 16, laptop: 64}
        optimizer: {laptop: muon, paper: adam}
        lr: {laptop: 0.01, workstation: 0.012, paper: 1e-4}
        weight_decay: 0
        schedule: {laptop: linear, workstation: null, paper: cosine}
        warmup: {laptop: 0.02, workstation: 0, paper: 0.2}
        seeds: {workstation: 3}
      least_squares: least_squares
      ridge_1/10: {kind: ridge, penalty: 1/10}
      ridge_1/2: {smoke: null, laptop: {kind: ridge, penalty: 1/2}}
      best_step: {kind: gradient_step, search_tasks: {smoke: 100, laptop: 20000}}
      step_1/100: {paper: {kind: gradient_step, loss: sum, rate: 1/100}}
      step_1/50: {smoke: null, laptop: {kind: gradient_step, loss: sum, rate: 1/50}}
      sgd_1/100: {paper: {kind: sgd, rate: 1/100}}
      sgd_3/100: {smoke: null, laptop: {kind: sgd, rate: 3/100}}
      zero: {smoke: null, laptop: {kind: ridge, penalty: 1e15}}
      3nn: {smoke: null, laptop: nearest_neighbours}
      3nn_weighted:
        smoke: null
        laptop: {kind: nearest_neighbours, weights: inverse_squared_distance}
    compare_with:
      smoke: [least_squares, ridge_1/10, best_step]
      laptop:
        [least_squares, ridge_1/10, ridge_1/2, best_step, step_1/50, sgd_3/100, 3nn, 3nn_weighted,
         zero]
      paper: [least_squares, ridge_1/10, ridge_1/2, best_step, step_1/100, step_1/50, sgd_1/100,
              sgd_3/100, 3nn, 3nn_weighted, zero]
    metrics: [spd, mspd, {kind: ilwd, prompts: {smoke: 10, laptop: 400}}]
    sweep:
      predictors.net.layers:
        {smoke: [1], laptop: [1, 2, 4], workstation: [1, 2, 4, 8], paper: [1, 2, 4, 8, 12, 16]}
      predictors.net.width:
        {smoke: [16], laptop: [16, 32], workstation: [16, 64], paper: [16, 32, 64, 128, 256, 512, 1024]}
    figures:
      distances:
        smoke: null
        laptop:
          kind: curves
          source: Akyürek et al., the noiseless comparison
          caption: How far the deepest network is from each textbook learner.
          where: &akyurek_best
            predictors.net.layers: *akyurek_layers
            predictors.net.width: *akyurek_width
          panels:
            - metric: [spd_to_least_squares, spd_to_ridge_*, spd_to_best_step, spd_to_sgd_3/100,
                       spd_to_3nn*]
              series: net
              label: SPD
              y: log
              limits: [1e-4, 3]
            - metric: [ilwd_to_least_squares, ilwd_to_ridge_*, ilwd_to_best_step, ilwd_to_sgd_3/100,
                       ilwd_to_3nn*]
              series: net
              label: ILWD
              y: log
              limits: [1e-3, 10]
      sizes:
        kind: matrix
        source: Akyürek et al., the phases by depth and width
        caption: MSPD to each learner, with its standard error. The nearest is outlined.
        panels:
          - metric:
              smoke: [mspd_to_least_squares, mspd_to_ridge_1/10, mspd_to_best_step]
              laptop: [mspd_to_least_squares, mspd_to_ridge_1/10, mspd_to_ridge_1/2,
                       mspd_to_best_step, mspd_to_step_*, mspd_to_sgd_*, mspd_to_3nn*]
            series: net
            label: MSPD, the mean SPD from one example up to this $k$
            mark_least: true
    claims:
      nearest_to_least_squares:
        source: Akyürek et al., the phases by depth, for 8 layers or more
        exploratory: {seed: 0}
        says: The deepest network is nearer to least squares than to ridge at 1/10 or the best step.
        kind: least
        among: &akyurek_phases
          [net.mspd_to_least_squares, net.mspd_to_ridge_1/10, net.mspd_to_best_step]
        winner: net.mspd_to_least_squares
        where: *akyurek_best
      small_gap:
        source: Akyürek et al., noiseless data, for 16 layers
        exploratory: {seed: 0}
        says: The deepest network's SPD to least squares stays below 0.01 at every k.
        kind: below
        left: net.spd_to_least_squares
        right: 0.01
        where: *akyurek_best
      weights_of_least_squares:
        smoke: null
        laptop:
          source: Akyürek et al., noiseless data
          exploratory: {seed: 0}
          says: The deepest network's implied weights are nearer to least squares than to a step, SGD or neighbours.
          kind: least
          among: [net.ilwd_to_least_squares, net.ilwd_to_best_step, net.ilwd_to_sgd_3/100,
                  net.ilwd_to_3nn, net.ilwd_to_3nn_weighted]
          winner: net.ilwd_to_least_squares
          k: {start: 1}
          mean_over_k: true
          where: *akyurek_best
      one_layer_takes_a_step:
        smoke: null
        laptop:
          source: Akyürek et al., the phases by depth
          exploratory: {seed: 0}
          says: With one layer, it is nearer to the best gradient step than to least squares, either ridge, or answering 0.
          kind: least
          among: [net.mspd_to_least_squares, net.mspd_to_ridge_1/10, net.mspd_to_ridge_1/2,
                  net.mspd_to_best_step, net.mspd_to_zero]
          winner: net.mspd_to_best_step
          where: {predictors.net.layers: 1, predictors.net.width: *akyurek_width}
      few_layers_do_ridge:
        smoke: null
        laptop:
          source: Akyürek et al., the phases by depth
          exploratory: {seed: 0}
          says: With two or four layers, it is nearer to ridge at 1/10 than to least squares or the step.
          kind: least
          among: *akyurek_phases
          winner: net.mspd_to_ridge_1/10
          where: {predictors.net.layers: [2, 4], predictors.net.width: *akyurek_width}
      depth_helps:
        source: Akyürek et al., the phases by depth
        exploratory: {seed: 0}
        says: Of these runs, a deeper one is nearer to least squares.
        kind: monotonic
        each_seed: *akyurek_one_seed
        of: net.mspd_to_least_squares
        direction: falls
        along: predictors.net.layers
        where: {predictors.net.width: *akyurek_width}
      width_helps:
        source: Akyürek et al., the phases by width
        exploratory: {seed: 0}
        says: Of the runs at the greatest depth, a wider one is nearer to least squares.
        kind: monotonic
        each_seed: *akyurek_one_seed
        of: net.mspd_to_least_squares
        direction: falls
        along: predictors.net.width
        where: {predictors.net.layers: *akyurek_layers}

  akyurek_noise:
    title: With noisy labels
    description: >
      A network for each noise and prior, against ridge at several penalties. The Bayes-optimal
      penalty is \((\sigma_y / \sigma_w)^2\).
    world: *akyurek_world
    prompts:
      kind: prior
      k: {laptop: [1, 2, 3], paper: [1, 2, 3, 4, 5, 6, 7]}
      count: {smoke: 100, laptop: 10000, paper: 20000}
    predictors:
      net:
        smoke: *akyurek_net
        laptop: {kind: transformer, recipe: fast_v1, layers: 3, heads: 4, context: 9, steps: 2000}
        workstation: {<<: *akyurek_net, layers: 4}
        paper: *akyurek_net
      least_squares: {smoke: null, laptop: least_squares}
      ridge_1/64: {kind: ridge, penalty: 1/64}
      ridge_1/16: {smoke: null, laptop: {kind: ridge, penalty: 1/16}}
      ridge_1/9: {paper: {kind: ridge, penalty: 1/9}}
      ridge_1/4: {kind: ridge, penalty: 1/4}
      ridge_4/9: {paper: {kind: ridge, penalty: 4/9}}
      ridge_1: {smoke: null, laptop: {kind: ridge, penalty: 1}}
      ridge_4: {smoke: null, laptop: {kind: ridge, penalty: 4}}
      ridge_16: {smoke: null, laptop: {kind: ridge, penalty: 16}}
    compare_with:
      smoke: [ridge_1/64, ridge_1/4]
      laptop: [least_squares, ridge_1/64, ridge_1/16, ridge_1/4, ridge_1, ridge_4, ridge_16]
      paper: [least_squares, ridge_1/64, ridge_1/16, ridge_1/9, ridge_1/4, ridge_4/9, ridge_1]
    metrics: [mspd]
    sweep:
      world.sigma_y: {smoke: [0], laptop: [0, 0.5, 1, 2], paper: [0, 0.25, 0.5]}
      world.sigma_w: {laptop: [1], paper: [1.5, 1, 0.75]}
    figures:
      table:
        kind: matrix
        source: Akyürek et al., the table of noise against ridge
        caption: >
          MSPD to ridge at each penalty, with its standard error. The nearest is outlined. With
          noise, the mean gap to least squares is infinite, so its estimate does not settle.
        panels:
          - metric:
              smoke: [mspd_to_ridge_1/64, mspd_to_ridge_1/4]
              laptop: [mspd_to_least_squares, mspd_to_ridge_1/64, mspd_to_ridge_1/16,
                       mspd_to_ridge_1/4, mspd_to_ridge_1, mspd_to_ridge_4, mspd_to_ridge_16]
              paper: [mspd_to_least_squares, mspd_to_ridge_1/64, mspd_to_ridge_1/16,
                      mspd_to_ridge_1/9, mspd_to_ridge_1/4, mspd_to_ridge_4/9, mspd_to_ridge_1]
            series: net
            label: MSPD, the mean SPD from one example up to this $k$
            mark_least: true
    claims:
      penalty_rises:
        source: Akyürek et al., noisy data
        exploratory: {seed: 0}
        says: In these runs, the nearest ridge penalty rises at each step of the noise.
        kind: least
        each_seed: *akyurek_one_seed
        among: &akyurek_ridges
          smoke: [net.mspd_to_ridge_1/64, net.mspd_to_ridge_1/4]
          laptop: [net.mspd_to_ridge_1/64, net.mspd_to_ridge_1/16, net.mspd_to_ridge_1/4,
                   net.mspd_to_ridge_1, net.mspd_to_ridge_4, net.mspd_to_ridge_16]
          paper: [net.mspd_to_ridge_1/64, net.mspd_to_ridge_1/16, net.mspd_to_ridge_1/9,
                  net.mspd_to_ridge_1/4, net.mspd_to_ridge_4/9, net.mspd_to_ridge_1]
        along: world.sigma_y
        where: {world.sigma_w: 1}
      bayes_at_a_quarter:
        smoke: null
        laptop: &akyurek_bayes
          source: Akyürek et al., noisy data
          exploratory: {seed: 0}
          says: At \(\sigma_y / \sigma_w = 1/2\), the nearest penalty is the Bayes-optimal 1/4.
          kind: least
          among: *akyurek_ridges
          winner: net.mspd_to_ridge_1/4
          where: {world.sigma_y: 0.5, world.sigma_w: 1}
      bayes_lower:
        smoke: null
        laptop:
          <<: *akyurek_bayes
          says: At \(\sigma_y / \sigma_w = 1\), the nearest penalty is the Bayes-optimal 1.
          winner: net.mspd_to_ridge_1
          where: {world.sigma_y: 1}
        paper:
          <<: *akyurek_bayes
          says: At \(\sigma_y / \sigma_w = 1/3\), the nearest penalty is the Bayes-optimal 1/9.
          winner: net.mspd_to_ridge_1/9
          where: {world.sigma_y: 0.5, world.sigma_w: 1.5}
      bayes_higher:
        smoke: null
        laptop:
          <<: *akyurek_bayes
          says: At \(\sigma_y / \sigma_w = 2\), the nearest penalty is the Bayes-optimal 4.
          winner: net.mspd_to_ridge_4
          where: {world.sigma_y: 2}
        paper:
          <<: *akyurek_bayes
          says: At \(\sigma_y / \sigma_w = 2/3\), the nearest penalty is the Bayes-optimal 4/9.
          winner: net.mspd_to_ridge_4/9
          where: {world.sigma_y: 0.5, world.sigma_w: 0.75}

  akyurek_probes:
    title: What the layers hold
    description: >
      Probes for \(X^\top y\) and the least-squares weights in each layer. The control network is trained
      on one function, so it need not learn in context; both are probed on ordinary tasks.
    world: {kind: linear_functions, d: 4}
    prompts:
      kind: prior
      world: {kind: linear_functions, d: 4}
      k: {smoke: [4], laptop: [8], paper: [1, 2, 4, 8, 16, 39]}
      count: {smoke: 100, laptop: 5000}
    predictors: {net: *akyurek_net}
    metrics:
      kind: probe
      layers:
        smoke: [0, 1]
        laptop: [0, 1, 2, 3, 4]
        workstation: [0, 1, 2, 4, 6, 8]
        paper: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
      k: {paper: [1, 2, 4, 8, 16, 39]}
      hidden_units: {smoke: 8, laptop: 64, paper: 512}
      steps: {smoke: 5, laptop: 1000, paper: 20000}
      lr: {laptop: 0.02, paper: 1e-3}
    sweep:
      world.kind: {smoke: [linear_functions], laptop: [linear_functions, one_function]}
    figures:
      layers:
        kind: matrix
        source: Akyürek et al., the probing results
        caption: >
          Held-out error of each probe, with its standard error, by the world that the network was
          trained on. Answering 0 scores 1. Layer 0 is the embeddings.
        panels:
          - {metric: probe_xy_linear_*, label: "Linear probe for $X'y$", colours: linear}
          - {metric: probe_xy_mlp_*, label: "MLP probe for $X'y$", colours: linear}
          - {metric: probe_w_linear_*, label: Linear probe for $w$, colours: linear}
          - {metric: probe_w_mlp_*, label: MLP probe for $w$, colours: linear, across: Layer}
    claims:
      weights_come_late:
        source: Akyürek et al., probing
        exploratory: {seed: 0}
        says: The weights are read better from the last layer than from the first.
        kind: below
        left: &akyurek_last_w
          {smoke: net.probe_w_mlp_1, laptop: net.probe_w_mlp_4, workstation: net.probe_w_mlp_8,
           paper: net.probe_w_mlp_16}
        right: {smoke: net.probe_w_mlp_0, laptop: net.probe_w_mlp_1}
        where: &akyurek_ordinary {world.kind: linear_functions}
      mlp_beats_linear:
        source: Akyürek et al., probing
        exploratory: {seed: 0}
        says: In the last layer, an MLP reads the weights better than a linear map.
        kind: below
        left: *akyurek_last_w
        right:
          {smoke: net.probe_w_linear_1, laptop: net.probe_w_linear_4, workstation: net.probe_w_linear_8,
           paper: net.probe_w_linear_16}
        where: *akyurek_ordinary
      control_lacks_weights:
        smoke: null
        laptop:
          source: Akyürek et al., the control task
          exploratory: {seed: 0}
          says: In these runs, the last layer holds the weights better than the control network's does.
          kind: below
          each_seed: *akyurek_one_seed
          left: {of: *akyurek_last_w, where: *akyurek_ordinary}
          right: {of: *akyurek_last_w, where: &akyurek_control {world.kind: one_function}}
      control_lacks_moments:
        smoke: null
        laptop:
          source: Akyürek et al., the control task
          exploratory: {seed: 0}
          says: In these runs, the middle layer holds \(X^\top y\) better than the control network's does.
          kind: below
          each_seed: *akyurek_one_seed
          left:
            of: &akyurek_middle_xy
              {laptop: net.probe_xy_mlp_2, workstation: net.probe_xy_mlp_4, paper: net.probe_xy_mlp_8}
            where: *akyurek_ordinary
          right: {of: *akyurek_middle_xy, where: *akyurek_control}

  akyurek_deepest:
    workstation:
      title: The deepest network, with more seeds
      description: >
        Three seeds are too few to decide two of the claims above. These six are others, so that the
        test does not count what suggested it.
      world: *akyurek_world
      prompts: {<<: *akyurek_prompts, count: 10000}
      predictors:
        net: {<<: *akyurek_net, seeds: [3, 4, 5, 6, 7, 8]}
        least_squares: least_squares
        ridge_1/10: {kind: ridge, penalty: 1/10}
        best_step: {kind: gradient_step, search_tasks: 20000}
      compare_with: [least_squares, ridge_1/10, best_step]
      metrics: [spd, mspd, {kind: probe, layers: [1, 8], hidden_units: 64, steps: 1000, lr: 0.02}]
      figures:
        distances:
          kind: curves
          source: Akyürek et al., the noiseless comparison
          panels: [{metric: spd_to_*, series: net, label: SPD, y: log}]
      claims:
        nearest_to_least_squares:
          source: Akyürek et al., the phases by depth, for 8 layers or more
          says: With six new seeds, the deepest network is nearer to least squares than to ridge at 1/10 or the best step.
          kind: least
          among: *akyurek_phases
          winner: net.mspd_to_least_squares
        weights_come_late:
          source: Akyürek et al., probing
          says: With six new seeds, the weights are read better from the last layer than from the first.
          kind: below
          left: net.probe_w_mlp_8
          right: net.probe_w_mlp_1

  akyurek_constructions:
    title: Constructed transformers
    description: >
      Transformers whose weights are set from mov, aff, mul and div, against the algorithms
      that they are built to run; and the same pass of SGD in its dual form, as linear attention.
    world: {<<: *akyurek_world, sigma_y: 0.5}
    prompts: {<<: *akyurek_prompts, count: {smoke: 10, laptop: 500, paper: 200}}
    predictors:
      sgd: {kind: sgd, rate: 0.03}
      ridge: {kind: ridge, penalty: 1/4}
      constructed_sgd: {kind: constructed_transformer, rate: 0.03}
      constructed_ridge: {kind: constructed_transformer, algorithm: ridge, penalty: 1/4}
      dual_form: {kind: dual_form, rate: 0.03}
    compare_with: [sgd, ridge]
    figures:
      agreement:
        smoke: null
        laptop:
          kind: curves
          source: The constructions of Akyürek et al., and the dual form of Dai et al.
          caption: Each construction learns as its algorithm does, up to the squared gaps shown.
          panels:
            - {metric: risk, series: [sgd, ridge]}
            - {metric: gap_to_sgd, series: [constructed_sgd, dual_form], y: log,
               label: Squared gap to SGD}
            - {metric: gap_to_ridge, series: constructed_ridge, y: log, label: Squared gap to ridge}
    claims:
      gradient_steps:
        about: paper
        source: Akyürek et al., the construction of a gradient step
        says: The chain of mov, aff and mul gives SGD's predictions, to 1e-7 in root mean square.
        kind: below
        left: constructed_sgd.gap_to_sgd
        right: 1e-14
      ridge_updates:
        about: paper
        source: Akyürek et al., the construction of the Sherman-Morrison update
        says: With div, it gives ridge regression's, to 1e-6.
        kind: below
        left: constructed_ridge.gap_to_ridge
        right: 1e-12
      dual_form:
        about: paper
        source: Dai et al., the dual form of a linear layer
        says: Attention to the error signals gives the trained layer's predictions, to 1e-10.
        kind: below
        left: dual_form.gap_to_sgd
        right: 1e-20
