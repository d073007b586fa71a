# The default study: all of "Dual Operating Modes of In-Context Learning" (Lin & Lee, 2024) that
# needs no language model, with a verdict on each claim.
#
# Change any value and run `make`: only what depends on it is computed again.
# docs/study-file.md describes every key, and docs/paper.md maps the paper to these experiments.

title: Dual operating modes of in-context learning
seed: 0

# YAML anchors for what several experiments share. Nothing else reads this section.
define:
  # Four task groups with mu_m = w_m. delta sets sigma_mu² / sigma_x² and sigma_w² / sigma_y².
  - &tetrahedron {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
  # A task near group 1: 2 w_1 + w_2 + 0.2 w_3, scaled to unit norm. Its labels have no noise.
  - &near_group_1 {kind: fixed_task, blend: {1: 2, 2: 1, 3: 0.2}}
  # Any value can differ by scale. A scale that is not listed takes laptop's.
  - &some {smoke: 200, laptop: 20000}
  - &many {smoke: 200, laptop: 50000}

experiments:

  # ---- The two modes (sections 4 and 5.2, Appendices C, H and O) ----

  figure_3:
    description: >
      The two mechanisms. With little task noise, a few examples re-weight the groups (task
      retrieval). With much noise, or many examples, the groups shift onto the task (task learning).
    world: *tetrahedron
    prompts:
      <<: *near_group_1
      k: [0, 1, 3, 7, 15, 31, 63, 127]
      count: *some
    predictors:
      bayes: {kind: bayes}
    metrics: [weight, w_distance, mu_distance, log_odds]
    sweep:
      world.delta: {smoke: [1/81, 81], laptop: [1/81, 1/9, 1, 9, 81]}
    figures:
      figure_3a:
        source: Figure 3a of the paper
        kind: geometry
        caption: The tetrahedron prior and the in-context task. Here mu_m = w_m and mu* = w*.
        parts: w
      figure_3b:
        source: Figure 3b of the paper
        kind: curves
        caption: >
          Shifting, re-weighting, the error of the predicted w, and the risk. Bands are one
          standard deviation across prompts, as in the paper.
        columns: world.delta
        panels:
          - {metric: w_distance_*, band: sd, limits: [0, 2]}
          - {metric: weight_*, band: sd, limits: [0, 1.02]}
          - {metric: w_distance, band: sd, limits: [0, 1.2]}
          - {metric: risk, band: sd, limits: [0, 2.2]}
      figure_7:
        source: Figure 7 of the paper
        kind: geometry
        caption: The tetrahedron setting. Group 1 is the target under biased labels.
      figure_15:
        source: Figure 15 of the paper
        kind: curves
        caption: >
          Re-weighting: the log-odds for group α = 1 against each other group, from the inputs and
          from the labels, and the weights. The paper gives no grid, so this is Figure 3b's.
        columns: world.delta
        share_y: false
        panels:
          - {metric: "input_log_odds_[2-4]", y: linear}
          - {metric: weight_*, limits: [0, 1.02]}
          - {metric: "label_log_odds_[2-4]", y: linear}
      figure_16:
        source: Figure 16 of the paper
        kind: curves
        caption: Shifting of both centres. The paper gives no grid, so this is Figure 3b's.
        columns: world.delta
        panels:
          - {metric: mu_distance_*, limits: [0, 2]}
          - {metric: w_distance_*, limits: [0, 2]}
    claims:
      retrieval:
        source: Figure 3b
        says: With little task noise, 15 examples give group 1 more than 90% of the weight.
        kind: below
        left: 0.9
        right: bayes.weight_1
        where: {world.delta: 1/81}
        k: [15]
      learning:
        source: Figure 3b
        says: With much task noise, 15 examples shift even the farthest group to within 0.05 of w*.
        kind: below
        left: bayes.w_distance_4
        right: 0.05
        where: {world.delta: 81}
        k: [15]
      input_odds:
        source: Figure 15
        says: The smaller the task noise, the more the inputs favour group 1.
        kind: monotonic
        of: bayes.input_log_odds_2
        direction: falls
        along: world.delta
        k: {start: 7}
      label_odds:
        source: Figure 15
        says: The smaller the task noise, the more the labels favour group 1.
        kind: monotonic
        of: bayes.label_log_odds_2
        direction: falls
        along: world.delta
        k: {start: 7}
      mu_shifts:
        source: Figure 16
        says: A far group's mu moves towards the task's with every added example.
        kind: monotonic
        of: bayes.mu_distance_4
        direction: falls
      w_shifts:
        source: Figure 16
        says: A far group's w moves towards the task's with every added example.
        kind: monotonic
        of: bayes.w_distance_4
        direction: falls

  figure_4:
    description: A task is easier to learn the nearer it is to a centre of the prior.
    world: *tetrahedron
    prompts:
      <<: *near_group_1
      k: {to: 256, spacing: doubling}
      count: {smoke: 200, laptop: 80000}
    diagnosis: false
    sweep:  # every combination runs
      world.delta: {smoke: [1/81], laptop: [1/81, 1/9, 1]}
      prompts.blend.1: {smoke: [1, 3], laptop: [1, 5/3, 3]}
    figures:
      figure_4_tasks:
        source: Figure 4, left of the paper
        kind: geometry
        caption: The tasks c₁ w₁ + w₂ + 0.2 w₃, at unit norm. A larger c₁ is nearer to centre 1.
        parts: w
      figure_4:
        source: Figure 4 of the paper
        kind: curves
        caption: Bayes risk for the far, the middle and the near task.
        columns: world.delta
        panels: [{metric: risk, y: linear}]
    claims:
      nearer_is_easier:
        source: Figure 4
        says: With little task noise and at least 4 examples, a task nearer a centre has less risk.
        kind: monotonic
        of: bayes.risk
        direction: falls
        along: prompts.blend.1
        where: {world.delta: 1/81}
        k: {start: 4}

  figure_9:
    description: >
      Bayes against ridge regression with penalty 1e-6, on clean labels of tasks from the prior.
      The paper does not give the prior; ours has six basis vectors as centres.
    world: {kind: linear_mixture, arrangement: basis, d: 6, delta: 1/81}
    prompts: {kind: prior, label_noise: false, k: {to: 16}, count: *some}
    predictors:
      bayes: {kind: bayes}
      ridge: {kind: ridge, penalty: 1e-6}
    diagnosis: false
    sweep:
      world.delta: {smoke: [1/81, 81], laptop: [1/81, 1/9, 1, 9, 81]}
    figures:
      figure_9:
        source: Figure 9 of the paper
        kind: curves
        caption: >
          Risk in d = 6, with our choice of prior. From k = d, ridge is almost exact and leaves the
          panel, while Bayes still expects label noise.
        columns: world.delta
        panels: [{metric: risk, y: log, limits: [1e-3, 1e5]}]
    claims:
      prior_helps:
        source: Figure 9
        says: With little task noise, Bayes beats ridge while there are fewer than d examples.
        kind: below
        left: bayes.risk
        right: ridge.risk
        where: {world.delta: 1/81}
        k: {to: 5}
      ridge_wins:
        source: Figure 9
        says: From k = d on, ridge beats Bayes on clean labels.
        kind: below
        left: ridge.risk
        right: bayes.risk
        k: {start: 6}
      alike:
        source: Figure 9
        says: With much task noise the two are alike, within 10% below k = d.
        kind: close
        left: bayes.risk
        right: ridge.risk
        within: 0.1
        where: {world.delta: 81}
        k: {to: 5}

  figure_23:
    description: >
      The toy model of Appendix O, where only the inputs are informative. The paper's figure is a
      sketch: the centres, the noises and the task at 0.4 are our choice.
    world: {kind: linear_mixture, mu: [[-1], [1]], w: [[0], [0]], sigma_mu: 0.35, sigma_w: 0}
    prompts: {kind: fixed_task, mu: [0.4], w: [0], k: [0, 1, 4, 16, 64], count: *some}
    metrics: [weight, mu_distance, {kind: mu_density, start: -2.2, to: 2.2, points: 111}]
    diagnosis: false
    figures:
      figure_23:
        source: Figure 23 of the paper
        kind: density
        caption: The far bump loses its weight, and the near one shifts to the task at μ = 0.4.
    claims:
      toy_reweighting:
        source: Figure 23
        says: In the toy model, examples move weight to the nearer group.
        kind: monotonic
        of: bayes.weight_2
        direction: rises
      toy_shifting:
        source: Figure 23
        says: In the toy model, examples shift the nearer group to the task.
        kind: monotonic
        of: bayes.mu_distance_2
        direction: falls

  modes:
    description: >
      Which mode is it in? Re-weighting's effect is the mean squared change of the prediction when
      the weights are frozen, and shifting's when the centres are. The crossover is where they meet.
    world: *tetrahedron
    prompts: {<<: *near_group_1, k: {to: 4096, spacing: doubling}, count: *some}
    metrics: [modes]
    bounds: [crossover_estimate]
    sweep:
      world.delta:
        smoke: [1/256, 1/16]
        laptop: [1/1024, 1/256, 1/81, 1/16, 1/4, 1, 4]
    figures:
      phase_map:
        kind: phase
        caption: Re-weighting's share of the two effects. The crossover lies near k = 2 / δ.
        rows_by: world.delta
      effects:
        kind: curves
        caption: Retrieval comes first and fades; learning takes over and stays.
        columns: world.delta
        where: {world.delta: {smoke: [1/256, 1/16], laptop: [1/256, 1/16, 1]}}
        panels:
          - {metric: [reweighting_effect, shifting_effect], y: linear, label: Mean squared effect}
    claims:
      retrieval_first:
        source: Section 4.5
        says: With little task noise and up to 16 examples, re-weighting outweighs shifting.
        kind: below
        left: bayes.shifting_effect
        right: bayes.reweighting_effect
        where: {world.delta: [1/256, 1/16]}
        k: {to: 16}
      learning_last:
        source: Section 4.5
        says: With 4,096 examples, shifting outweighs re-weighting at every task noise.
        kind: below
        left: bayes.reweighting_effect
        right: bayes.shifting_effect
        k: [4096]
      crossover:
        source: Crossover estimate
        says: The estimate of the crossover is within 20% and two examples of the measured one.
        kind: close
        left: crossover_estimate.crossover
        right: diagnosis.crossover_k
        within: 0.2
        absolute: 2

  # ---- Early ascent (section 5, Appendices I and J) ----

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
    diagnosis: false
    sweep:
      world.d: {smoke: [1, 3], laptop: [1, 2, 3, 5, 8]}
    figures:
      figure_5a:
        source: Figure 5a of the paper
        kind: curves
        caption: >
          Risk with the bound of Theorem 5.1, the ascent magnified, and the mean posterior weights.
          Group 1 keeps the weight while the risk falls: the recovery comes from shifting.
        columns: world.d
        where: {world.d: {smoke: [1, 3], laptop: [1, 2, 3]}}
        share_y: false
        panels: &ascent_panels
          - {metric: risk, y: linear}
          - {metric: risk, series: bayes, limits: [6.2, 8.3], label: "Risk, magnified"}
          - {metric: weight_*, limits: [-0.03, 1.03]}
      figure_5b:
        source: Figures 5b and 8b of the paper
        kind: path
        caption: >
          The mean predicted w moves to centre 1 first, and then to the task.
        columns: world.d
      figure_8a:
        source: Figure 8a of the paper
        kind: curves
        caption: As Figure 5a, in every dimension.
        columns: world.d
        share_y: false
        panels: *ascent_panels
    claims:
      wrong_group:
        source: Figures 5 and 8
        says: At k = 32 the misleading group 1 has more than 90% of the weight.
        kind: below
        left: 0.9
        right: bayes.weight_1
        k: [32]
      path:
        source: Figure 5b
        says: The mean predicted w moves towards the misleading centre, and then back past its start.
        kind: turns
        of: bayes.w_mean_1
        shape: dip
        back: past_start

  early_ascent:
    description: >
      Theorem 5.2 on the prior of Figure 5. The rise is about a tenth, which needs more prompts to
      establish than the figure has.
    world: *early_ascent
    prompts:
      <<: *misleading
      k: [0, 1, 2, 4, 8, 16, 32, 1024]
      count: {smoke: 200, laptop: 100000}
    metrics: [weight]
    bounds: [theorem_5_2, weight_approximation]
    sweep:
      world.d: {smoke: [1, 3], laptop: [1, 2, 3, 5, 8]}
    figures:
      figure_20:
        source: Figure 20 of the paper
        kind: curves
        caption: >
          The paper's approximation exp(k + 2) / (1 + exp(k + 2)) for d = 1, beside the mean weight
          of group 1 that it stands for.
        where: {world.d: 1}
        k_to: 32
        panels: [{metric: weight_1, label: Weight of group 1}]
    claims:
      ascent:
        source: Figures 5 and 8
        says: In every dimension, the risk rises and later falls below its start.
        kind: turns
        of: bayes.risk
        shape: peak
        back: past_start
      weight_rises:
        source: Figure 20
        says: In one dimension, group 1's weight rises over the first 16 examples.
        kind: monotonic
        of: bayes.weight_1
        direction: rises
        where: {world.d: 1}
        k: {to: 16}
      group:
        source: Theorem 5.2, corrected
        says: The corrected rule names the group that is retrieved.
        kind: close
        left: theorem_5_2.group
        right: diagnosis.retrieved_group
      printed_group:
        source: Theorem 5.2, as printed
        says: The printed rule, with its factor d, names the group that is retrieved.
        kind: close
        left: theorem_5_2.printed_group
        right: diagnosis.retrieved_group
      predicted:
        source: Theorem 5.2, corrected
        says: The corrected theorem predicts an ascent exactly where there is one.
        kind: close
        left: theorem_5_2.ascent_predicted
        right: diagnosis.ascends

  figure_17:
    description: >
      Early ascent under label noise, in d = 1. The paper's caption says σ_y = 1 and gives no prior;
      we take Table 2's, with that σ_y and with the table's own, 2.
    world: *early_ascent
    prompts:
      <<: *misleading
      k: {to: 16384, spacing: doubling}
      count: {smoke: 200, laptop: 100000}
    diagnosis: false
    sweep:
      world.sigma_y: [1, 2]
      prompts.tau_y: {smoke: [1], laptop: [0, 0.1, 1]}
    figures:
      figure_17:
        source: Figure 17 of the paper
        kind: curves
        caption: >
          The ascent survives label noise, which barely moves the curves. It needs σ_y = 2.
        columns: world.sigma_y
        panels:
          - {metric: risk, y: linear}
          - {metric: risk, limits: [6.8, 8], label: "Risk, magnified"}
    claims:
      noisy_ascent:
        source: Figure 17, with Table 2's σ_y = 2
        says: The risk still ascends with label noise up to τ_y = 1.
        kind: turns
        of: bayes.risk
        shape: peak
        where: {world.sigma_y: 2}
      printed_noisy_ascent:
        source: Figure 17, as printed
        says: With σ_y = 1 in pretraining, the risk is higher at k = 8 than at k = 0.
        kind: below
        left: {of: bayes.risk, k: 0}
        right: {of: bayes.risk, k: 8}
        where: {world.sigma_y: 1}

  trained_ascent:
    description: >
      Early ascent and recovery within the context of a trained transformer. The paper's prior
      recovers only after hundreds of examples; this one has a rare misleading group and wider groups.
    world:
      kind: linear_mixture
      mu: [[1], [-1]]
      w: [[-1], [1]]
      weights: [0.02, 0.98]
      sigma_mu: 0.5
      sigma_w: 0.4
      sigma_y: 4
    prompts:
      kind: fixed_task
      mu: [1]
      w: [1]
      k: {to: 31}
      count: {smoke: 200, laptop: 200000}  # rare prompts carry much of the risk at k = 0
    predictors:
      bayes: {kind: bayes}
      transformer:
        kind: transformer
        recipe: fast
        seeds: {smoke: 2, laptop: 3}
        # Labels this noisy need more data than the default; one dimension needs less width.
        steps: {smoke: 30, laptop: 5000}
        batch_size: {smoke: 32, laptop: 256}
        width: 16
    figures:
      trained_ascent:
        kind: curves
        caption: The transformer's line is the mean of its seeds, and its band their range.
        panels: [{metric: risk, y: linear}]
    claims:
      trained_ascent:
        source: Beyond the paper
        says: For every seed, the trained model's risk rises by 25% and then falls below its start.
        kind: turns
        of: transformer.risk
        shape: peak
        by: 0.25
        back: past_start
        each_seed: true

  figure_19a:
    description: >
      Early ascent for y = v·tanh(Wx) (Assumption 5). Bayes has no closed form here, so W is
      importance-sampled.
    world:
      kind: tanh_mixture
      mu: [[1, 0], [0, 1]]
      W: [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]
      v: [[1, 0], [0, 1]]
      weights: [0.1, 0.9]
      sigma_mu: 1
      sigma_W: 0.5
      sigma_v: 0.5
    prompts:
      kind: prior
      # One group with no spread is a fixed task: group 1's inputs and group 2's function.
      world: {kind: tanh_mixture, mu: [[1, 0]], W: [[[0, 0], [0, 1]]], v: [[0, 1]],
              sigma_mu: 0, sigma_W: 0, sigma_v: 0}
      k: [0, 1, 2, 4, 8, 16, 31]
      count: {smoke: 100, laptop: 20000}
    predictors:
      bayes: {kind: bayes}
      transformer: {kind: transformer}
    metrics: [effective_sample_size]
    figures:
      figure_19a:
        source: Figure 19a of the paper
        kind: curves
        caption: >
          Risk against the clean label, and the effective size of the Bayes reference's 1,200
          importance samples.
        panels:
          - {metric: risk, y: linear}
          - {metric: effective_sample_size, limits: [0, 1200]}
    claims:
      tanh_bayes:
        source: Figure 19a
        says: In the tanh world, the Bayes risk rises and later falls below its start.
        kind: turns
        of: bayes.risk
        shape: peak
        back: past_start
      tanh_model:
        source: Figure 19a
        says: In the tanh world, the transformer's risk rises and later falls below its start.
        kind: turns
        of: transformer.risk
        shape: peak
        back: past_start

  figure_19b:
    description: >
      Early ascent for tokens modulo 6 (Assumption 6). The paper leaves the loss open; ours is the
      error rate of the most probable token against the clean label.
    world:
      kind: discrete_mixture
      classes: 6
      mu: [1, 3, 5]
      w: [1, 3, 5]
      weights: [0.04, 0.481, 0.479]
      sigma_mu: 0.05
      sigma_x: 0.04
      sigma_y: 0.13
    prompts:
      kind: prior
      world: {kind: discrete_mixture, classes: 6, mu: [1], w: [3],
              sigma_mu: 0, sigma_x: 0.04, sigma_y: 0.13}
      k: {to: 31}
      count: *some
    predictors:
      bayes: {kind: bayes}
      transformer: {kind: transformer}
    figures:
      figure_19b:
        source: Figure 19b of the paper
        kind: curves
        caption: >
          Bayes starts low only because weight 0.481 beats 0.479. A model can miss that near tie
          while its probabilities are very close to Bayes (right).
        panels:
          - {metric: error_rate, y: linear}
          - {metric: gap_to_bayes, y: log}
    claims:
      discrete_bayes:
        source: Figure 19b
        says: For discrete tokens, the Bayes error rate rises and then falls.
        kind: turns
        of: bayes.error_rate
        shape: peak
      discrete_model:
        source: Figure 19b
        says: For discrete tokens, the transformer's error rate rises and then falls.
        kind: turns
        of: transformer.error_rate
        shape: peak

  # ---- Bounds on the risk (section 5.1, Appendices C and L) ----

  risk_bounds:
    description: >
      The paper's two bounds on the risk, the Jensen bound that their proof passes through, and the
      exact asymptote.
    world: *tetrahedron
    prompts: &long_prompts
      <<: *near_group_1
      target_group: 1
      k: {to: 1048576, spacing: doubling}
      count: *many
    metrics: [weight, w_distance, eigenvalues]
    bounds: [theorem_5_1, theorem_c_1, jensen, large_k_limit]
    diagnosis: false
    sweep:
      world.delta: {smoke: [1/81], laptop: [1/81, 1/16, 1]}
    figures:
      risk_bounds:
        kind: curves
        caption: With little task noise the Jensen bound soon lies on the risk itself.
        columns: world.delta
        k_to: 4096
        panels:
          - metric: risk
            series: [bayes, jensen, theorem_5_1, theorem_c_1, large_k_limit]
            y: log
            limits: [1e-6, 100]
      figure_21:
        source: Figure 21 of the paper
        kind: curves
        caption: >
          Rates of task learning. The paper plots reciprocals; on logarithmic axes the same rates
          are the slopes -1 and -2. The grid of δ is our choice.
        columns: world.delta
        panels:
          - {metric: weight_*, limits: [-0.03, 1.03]}
          - {metric: gram_eigenvalue_*, y: log}
          - {metric: precision_eigenvalue_*, y: log}
          - {metric: w_distance, y: log}
          - {metric: risk, series: [bayes, large_k_limit], y: log}
    claims:
      theorem_5_1: &bounds_the_risk
        source: Theorem 5.1
        says: The risk is at most the fine-grained bound, at every k.
        kind: below
        left: bayes.risk
        right: theorem_5_1.risk
        resolution: 0.1
      theorem_c_1:
        <<: *bounds_the_risk
        source: Theorem C.1, at finite k
        says: The risk is at most the coarse bound, at every k.
        right: theorem_c_1.risk
      jensen:
        <<: *bounds_the_risk
        source: Jensen bound
        says: The risk is at most the Jensen bound, at every k.
        right: jensen.risk
      jensen_is_tighter:
        source: Jensen bound
        says: The Jensen bound is less than half of Theorem 5.1's, at every k.
        kind: below
        left: jensen.risk
        right: {of: theorem_5_1.risk, times: 0.5}
      asymptote:
        source: Large-k limit
        says: From k = 65,536 the risk is within 5% of its asymptote.
        kind: close
        left: bayes.risk
        right: large_k_limit.risk
        within: 0.05
        k: {start: 65536}
      risk_rate:
        source: Theorem C.1 and Figure 21
        says: The risk falls as 1 / k².
        kind: slope
        of: bayes.risk
        power: -2
        within: 0.05
        k: {start: 4096}
      w_rate:
        source: Figure 21
        says: The error of the predicted w falls as 1 / k.
        kind: slope
        of: bayes.w_distance
        power: -1
        within: 0.05
        k: {start: 4096}

  subspace:
    description: Inputs confined to a plane (Appendix L.1), where Theorem 5.1 stops falling.
    world: *tetrahedron
    prompts:
      kind: fixed_task
      mu: [0.6, 0, -0.8]
      w: [0.48, 0.36, -0.8]
      tau_x: [1, 0, 1]
      k: {to: 4096, spacing: doubling}
      count: *many
    bounds: [theorem_5_1, theorem_5_1_subspace, theorem_c_1]
    figures:
      subspace:
        kind: curves
        caption: >
          The projected bound follows the risk down. The plane and the task are our choice.
        panels: [{metric: risk, y: log}]
    claims:
      subspace:
        <<: *bounds_the_risk
        source: Appendix L.1
        says: For inputs in a subspace, the risk is at most the projected bound.
        right: theorem_5_1_subspace.risk

  # ---- Bounded efficacy (section 6, Appendices M and N) ----

  biased_labels:
    description: >
      Labels from a task near group 1, scored against group 1's own function. They help while they
      retrieve the group, and hurt once they are learnt.
    world: *tetrahedron
    prompts: *long_prompts
    bounds:
      [theorem_6_1, theorem_6_1_asymptotic, jensen_biased, biased_closed_form, large_k_limit_biased]
    sweep:
      world.delta: {smoke: [1e-5], laptop: [1e-5, 1/81, 1/16]}
    figures:
      biased_labels:
        kind: curves
        caption: >
          Theorem 6.1 has a value only on its interval of k, which is empty unless δ is far below
          the paper's values. The Jensen bound and the closed form hold at every k. Near the bottom
          of the first dip, rare prompts carry the mean, so it is poorly estimated.
        columns: world.delta
        panels:
          - metric: retrieval_risk
            series: [bayes, jensen_biased, biased_closed_form, theorem_6_1]
            y: log
          - metric: retrieval_risk
            series: [bayes, large_k_limit_biased, theorem_6_1_asymptotic]
            limits: [0, 1.2]
    claims:
      bounded_efficacy:
        source: Section 6
        says: Under biased labels, the retrieval risk at least halves and then rises again.
        kind: turns
        of: bayes.retrieval_risk
        shape: dip
        by: 0.5
      theorem_6_1: &bounds_the_retrieval_risk
        source: Theorem 6.1
        says: On its interval of k, the retrieval risk is at most the bound.
        kind: below
        left: bayes.retrieval_risk
        right: theorem_6_1.retrieval_risk
        resolution: 0.1
      theorem_6_1_asymptotic:
        <<: *bounds_the_retrieval_risk
        source: Theorem 6.1, asymptotic form
        says: From k = 1,024 the retrieval risk is at most the asymptotic bound.
        right: theorem_6_1_asymptotic.retrieval_risk
        k: {start: 1024}
      jensen_biased:
        <<: *bounds_the_retrieval_risk
        source: Jensen bound
        says: The retrieval risk is at most its Jensen bound, at every k.
        right: jensen_biased.retrieval_risk
      closed_form:
        <<: *bounds_the_retrieval_risk
        source: Closed-form bound
        says: The retrieval risk is at most the closed form, at every k.
        right: biased_closed_form.retrieval_risk
      biased_asymptote:
        source: Large-k limit
        says: From k·δ = 100 the retrieval risk is within 5% of its asymptote.
        kind: close
        left: bayes.retrieval_risk
        right: large_k_limit_biased.retrieval_risk
        within: 0.05
        where: {world.delta: {smoke: [1e-5], laptop: [1/81, 1/16]}}
        k: {start: 8192}

  theorem_6_1_interval:
    description: Theorem 6.1's interval of k at every δ that the paper plots, and at one far below.
    world: *tetrahedron
    prompts: {<<: *near_group_1, target_group: 1, k: {to: 65536, spacing: doubling}, count: 200}
    bounds: [theorem_6_1]
    diagnosis: false
    sweep:
      world.delta:
        smoke: [1e-5, 1/256]
        laptop: [1e-5, 1/256, 1/81, 1/64, 1/16, 1/9, 1/4, 1, 9, 81]
    figures: {}
    claims:
      empty:
        source: Theorem 6.1 and Appendix M.1.5
        says: At every δ that the paper plots, no k meets all of the proof's conditions.
        kind: close
        left: theorem_6_1.interval_empty
        right: 1
        where: &plotted
          world.delta: {smoke: [1/256], laptop: [1/256, 1/81, 1/64, 1/16, 1/9, 1/4, 1, 9, 81]}
      not_empty:
        source: Theorem 6.1
        says: For small enough δ, here 1e-5, the interval is not empty.
        kind: close
        left: theorem_6_1.interval_empty
        right: 0
        where: {world.delta: 1e-5}
      explains_the_plots:
        <<: *bounds_the_retrieval_risk
        says: Theorem 6.1 bounds the retrieval risk at the δ that the paper plots.
        where: *plotted

  figure_18:
    description: >
      Bounded efficacy under label noise. The paper gives no prior; we take the tetrahedron.
    world: *tetrahedron
    prompts: {<<: *near_group_1, target_group: 1, k: {to: 4096, spacing: doubling}, count: *some}
    diagnosis: false
    sweep:
      world.delta: {smoke: [1/81], laptop: [1/256, 1/81, 1/16]}
      prompts.tau_y: {smoke: [0.1], laptop: [0, 0.1, 1]}
    figures:
      figure_18:
        source: Figure 18 of the paper
        kind: curves
        caption: The paper's label noises go up to 0.1, which changes almost nothing; we add 1.
        columns: world.delta
        panels: [{metric: retrieval_risk, y: log}]
    claims:
      noisy_efficacy:
        source: Figure 18
        says: With label noise, the retrieval risk still at least halves and then rises again.
        kind: turns
        of: bayes.retrieval_risk
        shape: dip
        by: 0.5

  uninformative_labels:
    description: >
      Two opposite groups, with inputs from the first. The labels are all zero (τ_y = 0), which is
      what Lemma 6.2 treats, or random: standard normal and independent of x (τ_y = 1).
    world:
      kind: linear_mixture
      mu: [[1, 0, 0], [-1, 0, 0]]
      w: [[1, 0, 0], [-1, 0, 0]]
      delta: 1/81
    prompts:
      kind: fixed_task
      mu_group: 1
      w: [0, 0, 0]
      target_group: 1
      k: {to: 1048576, spacing: doubling}
      count: *many
    bounds: [lemma_6_2, jensen_biased]
    sweep:
      world.delta: {smoke: [1e-5], laptop: [1e-5, 1/81]}
      prompts.tau_y: [0, 1]
    figures:
      zero_labels:
        kind: curves
        caption: Zero labels. Lemma 6.2 has a value only where its conditions hold.
        columns: world.delta
        where: {prompts.tau_y: 0}
        panels: [{metric: retrieval_risk, y: log}]
      random_labels:
        kind: curves
        caption: Random labels, which Lemma 6.2 does not cover.
        columns: world.delta
        where: {prompts.tau_y: 1}
        panels: [{metric: retrieval_risk, y: log}]
    claims:
      zero_labels: &efficacy
        source: Lemma 6.2
        says: With zero labels, the retrieval risk at least halves and then rises above its start.
        kind: turns
        of: bayes.retrieval_risk
        shape: dip
        by: 0.5
        back: past_start
        where: {prompts.tau_y: 0}
      random_labels:
        <<: *efficacy
        source: Lemma 6.2, informal
        says: With random labels, the retrieval risk at least halves and then rises above its start.
        where: {prompts.tau_y: 1}
      lemma_6_2:
        <<: *bounds_the_retrieval_risk
        source: Lemma 6.2, corrected
        says: On its interval of k, the retrieval risk under zero labels is at most the bound.
        right: lemma_6_2.retrieval_risk

  # ---- Transformers against Bayes (Appendix D) ----

  figure_10:
    description: >
      Transformers pretrained on noisy labels, at five levels of task noise. The retrieval risk is
      measured against group 1's function.
    world: *tetrahedron
    prompts:
      <<: *near_group_1
      target_group: 1
      k: {to: 31}
      count: {smoke: 200, laptop: 20000, paper: 512000}
    predictors: &bayes_and_transformer
      bayes: {kind: bayes}
      # Fewer steps than the default, since two cores have 14 of these to train.
      transformer: &small_model
        kind: transformer
        steps: {smoke: 30, laptop: 1600, paper: 30000}
        snapshots: epochs
    diagnosis: false
    sweep:
      world.delta: {smoke: [1/16], laptop: [1/256, 1/64, 1/16, 1/4, 1]}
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
        source: Figure 10
        says: At every task noise, the gap to Bayes is smaller after the last epoch than the first.
        kind: below
        left: {of: transformer.gap_to_bayes, progress: 1}
        right: {of: transformer.gap_to_bayes, progress: 1/3}
        mean_over_k: true
      matches: &matches
        source: Figure 10
        says: At every task noise, the risk averaged over k is within 25% of Bayes.
        kind: close
        left: transformer.risk
        right: bayes.risk
        within: 0.25
        mean_over_k: true
      trained_efficacy:
        source: Figure 10
        says: At δ = 1/16 the transformer shows bounded efficacy, as Bayes does.
        kind: turns
        of: transformer.retrieval_risk
        shape: dip
        by: 0.5
        where: {world.delta: 1/16}

  figure_11:
    description: Transformers on the five regular polyhedra, with the task 2 w₁ + w₂.
    world: *tetrahedron
    prompts: &between_two
      kind: fixed_task
      blend: {1: 2, 2: 1}
      target_group: 1
      k: {to: 31}
      count: {smoke: 200, laptop: 10000, paper: 51200}
    predictors: *bayes_and_transformer
    diagnosis: false
    sweep:
      world.arrangement:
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
        source: Figure 11
        says: The more groups, the larger the transformer's gap to Bayes.
        kind: monotonic
        of: transformer.gap_to_bayes
        direction: rises
        along: world.arrangement
        mean_over_k: true

  figure_12:
    description: Transformers in d dimensions, with the d basis vectors as centres.
    world: {kind: linear_mixture, arrangement: basis, d: 2, delta: 1/16}
    prompts:
      <<: *between_two
      count: {smoke: 200, laptop: 5000, paper: 256000}
    predictors: *bayes_and_transformer
    diagnosis: false
    sweep:
      world.d: {smoke: [8], laptop: [2, 4, 8, 16, 32]}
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
        says: The higher the dimension, the larger the transformer's gap to Bayes.
        along: world.d

  trained_modes:
    description: >
      Which predictor is the transformer nearest to, by k and by training step? It is Figure 10's
      model for δ = 1/4, whose crossover lies within its context.
    world: {<<: *tetrahedron, delta: {smoke: 1/16, laptop: 1/4}}
    prompts:
      <<: *near_group_1
      k: [0, 1, 2, 4, 8, 16, 31]
      count: {smoke: 100, laptop: 5000}
    predictors:
      bayes: {kind: bayes}
      reweighting_only: {kind: reweighting_only}
      shifting_only: {kind: shifting_only}
      ridge: {kind: ridge, penalty: 1}  # with 1 / δ it would equal shifting_only on this prior
      transformer: {<<: *small_model, snapshots: all}
    compare_with: [reweighting_only, shifting_only, ridge]
    metrics: [{kind: implied_w, prompts: {smoke: 5, laptop: 200}}]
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
        source: Beyond the paper
        says: From k = 2 the model is nearer to Bayes than to re-weighting alone.
        kind: below
        left: transformer.gap_to_bayes
        right: transformer.gap_to_reweighting_only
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

  # ---- Printed statements that need a correction (docs/differences.md) ----

  printed_formulas:
    description: >
      Printed formulas beside their true values, from exact distributions, quadrature or dense
      conditioning. This world, whose only task is the prompts', also tests Theorem 5.1's strictness.
    world: {kind: linear_mixture, mu: [[1]], w: [[1]], sigma_mu: 0, sigma_w: 0}
    prompts: {kind: fixed_task, mu: [1], w: [1], k: [1000000], count: 200}
    bounds: [printed_statements, theorem_5_1]
    diagnosis: false
    figures: {}
    claims:
      strict:
        source: Theorem 5.1, as printed
        says: For large k the risk is strictly below the bound.
        kind: below
        left: bayes.risk
        right: theorem_5_1.risk
        strict: true
      eq_12: &eq_12
        source: Eq. 12, as printed
        says: As printed, Eq. 12 gives the posterior mean of mu.
        kind: close
        left: printed_statements.eq_12_true
        right: printed_statements.eq_12_stated
        within: 1e-6
      eq_12_corrected:
        <<: *eq_12
        source: Eq. 12, corrected
        says: As corrected, Eq. 12 gives the posterior mean of mu.
        left: printed_statements.eq_12_corrected_true
        right: printed_statements.eq_12_corrected_stated
      eq_19: &eq_19
        source: Eq. 19, as printed
        says: As printed, Eq. 19 gives the toy model's weights.
        kind: close
        left: printed_statements.eq_19_true
        right: printed_statements.eq_19_stated
        within: 1e-6
      eq_19_corrected:
        <<: *eq_19
        source: Eq. 19, corrected
        says: As corrected, Eq. 19 gives the toy model's weights.
        left: printed_statements.eq_19_corrected_true
        right: printed_statements.eq_19_corrected_stated
      k_2_first_pair: &k_2_first_pair
        source: Appendix K.2, first pair, as printed
        says: As printed, K.2's first pair bounds the chi-squared tail.
        kind: below
        left: printed_statements.k_2_first_pair_true
        right: printed_statements.k_2_first_pair_stated
      k_2_first_pair_corrected:
        <<: *k_2_first_pair
        source: Appendix K.2, first pair, corrected
        says: As corrected, K.2's first pair bounds the chi-squared tail.
        left: printed_statements.k_2_first_pair_corrected_true
        right: printed_statements.k_2_first_pair_corrected_stated
      k_2_symmetric: &k_2_symmetric
        source: Appendix K.2, symmetric form, as printed
        says: As printed, K.2's symmetric form bounds the chi-squared tail.
        kind: below
        left: printed_statements.k_2_symmetric_true
        right: printed_statements.k_2_symmetric_stated
      k_2_symmetric_corrected:
        <<: *k_2_symmetric
        source: Appendix K.2, symmetric form, corrected
        says: As corrected, K.2's symmetric form bounds the chi-squared tail.
        left: printed_statements.k_2_symmetric_corrected_true
        right: printed_statements.k_2_symmetric_corrected_stated
      k_3: &k_3
        source: Appendix K.3, as printed
        says: As printed, K.3 bounds the tail of the mean noise's norm.
        kind: below
        left: printed_statements.k_3_true
        right: printed_statements.k_3_stated
      k_3_corrected:
        <<: *k_3
        source: Appendix K.3, corrected
        says: As corrected, K.3 bounds the tail of the mean noise's norm.
        left: printed_statements.k_3_corrected_true
        right: printed_statements.k_3_corrected_stated
      lemma_k_1_mean: &lemma_k_1_mean
        source: Lemma K.1, mean, as printed
        says: As printed, Lemma K.1 bounds the mean noise.
        kind: below
        left: printed_statements.lemma_k_1_mean_true
        right: printed_statements.lemma_k_1_mean_stated
      lemma_k_1_mean_corrected:
        <<: *lemma_k_1_mean
        source: Lemma K.1, mean, corrected
        says: As corrected, Lemma K.1 bounds the mean noise.
        left: printed_statements.lemma_k_1_mean_corrected_true
        right: printed_statements.lemma_k_1_mean_corrected_stated
      lemma_k_1_mean_in_proofs: &lemma_k_1_mean_in_proofs
        source: Lemma K.1, mean as the proofs use it, as printed
        says: As printed, the form of Lemma K.1 in the proofs bounds the mean noise.
        kind: below
        left: printed_statements.lemma_k_1_mean_in_proofs_true
        right: printed_statements.lemma_k_1_mean_in_proofs_stated
      lemma_k_1_mean_in_proofs_corrected:
        <<: *lemma_k_1_mean_in_proofs
        source: Lemma K.1, mean as the proofs use it, corrected
        says: As corrected, the form of Lemma K.1 in the proofs bounds the mean noise.
        left: printed_statements.lemma_k_1_mean_in_proofs_corrected_true
        right: printed_statements.lemma_k_1_mean_in_proofs_corrected_stated
      lemma_k_1_upper: &lemma_k_1_upper
        source: Lemma K.1, U, as printed
        says: As printed, Lemma K.1's U bounds the largest eigenvalue.
        kind: below
        left: printed_statements.lemma_k_1_upper_true
        right: printed_statements.lemma_k_1_upper_stated
      lemma_k_1_upper_corrected:
        <<: *lemma_k_1_upper
        source: Lemma K.1, U, corrected
        says: As corrected, Lemma K.1's U bounds the largest eigenvalue.
        left: printed_statements.lemma_k_1_upper_corrected_true
        right: printed_statements.lemma_k_1_upper_corrected_stated
      lemma_6_2_factor: &lemma_6_2_factor
        source: Lemma 6.2, as printed
        says: As printed, Lemma 6.2 bounds the exact risk under zero labels.
        kind: below
        left: printed_statements.lemma_6_2_factor_true
        right: printed_statements.lemma_6_2_factor_stated
      lemma_6_2_factor_corrected:
        <<: *lemma_6_2_factor
        source: Lemma 6.2, corrected
        says: As corrected, Lemma 6.2 bounds the exact risk under zero labels.
        left: printed_statements.lemma_6_2_factor_corrected_true
        right: printed_statements.lemma_6_2_factor_corrected_stated
      icosahedron: &icosahedron
        source: Appendix B.1, the code's 12 centres, as released
        says: As released, each of the 12 centres has an icosahedron's five neighbours.
        kind: close
        left: printed_statements.icosahedron_true
        right: printed_statements.icosahedron_stated
        within: 1e-6
      icosahedron_corrected:
        <<: *icosahedron
        source: Appendix B.1, the code's 12 centres, corrected
        says: As corrected, each of the 12 centres has an icosahedron's five neighbours.
        left: printed_statements.icosahedron_corrected_true
        right: printed_statements.icosahedron_corrected_stated

  printed_table_2:
    description: Table 2 for d = 3 with its entries of ±1 as printed, not scaled to unit norm.
    world:
      kind: linear_mixture
      mu: [[1, 1, 1], [-1, -1, -1], [1, -1, -1]]
      w: [[-1, -1, -1], [1, 1, 1], [-1, 1, 1]]
      sigma_mu: 0.05
      sigma_w: 0.05
      sigma_y: 2
    prompts: {<<: *misleading, k: {to: 1024, spacing: doubling}, count: *many}
    figures: {}
    claims:
      unscaled_ascent:
        source: Table 2, as printed
        says: With the printed entries, the risk is higher at k = 8 than at k = 0.
        kind: below
        left: {of: bayes.risk, k: 0}
        right: {of: bayes.risk, k: 8}

  printed_theorem_5_2:
    description: >
      A prior on which the printed Theorem 5.2 promises an ascent, because its rule picks group 1,
      while group 2 is retrieved and the risk only falls.
    world:
      kind: linear_mixture
      mu: [[1, 0, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0]]
      w: [[0.6, 0.8, 0, 0, 0, 0, 0, 0], [0, 0.6, 0.8, 0, 0, 0, 0, 0]]
      weights: [0.9, 0.1]
      delta: 1e-8
    prompts:
      kind: fixed_task
      mu_group: 1
      w: [0, 1, 0, 0, 0, 0, 0, 0]
      tau_x: 0.5
      k: {to: 1024, spacing: doubling}
      count: *many
    bounds: [theorem_5_2]
    figures: {}
    claims:
      printed_conclusion:
        source: Theorem 5.2, as printed
        says: Where the printed theorem promises an ascent, there is one.
        kind: below
        left: theorem_5_2.printed_ascent_predicted
        right: diagnosis.ascends
      conclusion:
        source: Theorem 5.2, corrected
        says: On the same prior, the corrected theorem promises no ascent that is not there.
        kind: below
        left: theorem_5_2.ascent_predicted
        right: diagnosis.ascends
