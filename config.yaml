# The default study: all of "Dual Operating Modes of In-Context Learning" (Lin & Lee, 2024) that
# needs no language model, with a verdict on each claim.
#
# Change any value, here or in an included file, and run `make`: only what depends on it is computed
# again. docs/study-file.md describes the keys, and docs/paper.md maps the paper to the experiments.

title: Dual operating modes of in-context learning
description: >
  How does a model learn from the examples in its prompt? Lin & Lee (2024) say that it has two modes.
  A few examples pick out a task that it knows from pretraining: task retrieval. Many examples teach
  it a new one: task learning. We test this on the best possible predictor, which can be computed
  exactly, and on small networks.
report: {figure: modes/two_modes, models: our small networks}
seed: 0

# Each file adds the experiments on one topic. Remove a line to leave them out.
include:
  - workflow/studies/paper/two_modes.yaml  # examples retrieve a known task, or teach a new one
  - workflow/studies/paper/risk_bounds.yaml  # the theorems against the exact risk
  - workflow/studies/paper/early_ascent.yaml  # the first examples can raise the risk
  - workflow/studies/paper/bounded_efficacy.yaml  # biased labels help at first, and then hurt
  - workflow/studies/paper/transformers.yaml  # trained models against the Bayes predictor
  - workflow/studies/paper/corrections.yaml  # printed statements that need a correction

# One whole experiment. Add your own below it.
experiments:
  figure_9:
    title: Bayes against ridge
    description: >
      Bayes against ridge regression with penalty 1e-6, on clean labels of tasks from the prior.
      The paper's text does not give the prior; ours has six basis vectors as centres.
    # The pretraining distribution: groups of linear tasks. delta is the noise within a group.
    world: {kind: linear_mixture, arrangement: basis, d: 6, delta: 1/81}
    # The test prompts, with k examples each. Any value can differ by scale, as count does.
    prompts: {kind: prior, label_noise: false, k: {to: 16}, count: {smoke: 200, laptop: 20000}}
    predictors:  # all get the same prompts
      bayes: {kind: bayes}
      ridge: {kind: ridge, penalty: 1e-6}
    diagnosis: false
    sweep:  # the experiment runs at each value
      world.delta: {smoke: [1/81, 81], laptop: [1/81, 1/9, 1, 9, 81]}
    figures:
      figure_9:
        source: Figure 9 of the paper
        kind: curves
        caption: >
          Risk in d = 6, with our choice of prior. From k = d, ridge is almost exact, while Bayes
          still expects label noise. Just past d, a few ill-conditioned prompts carry ridge's mean.
        columns: world.delta
        panels: [{metric: risk, y: log}]
      figure_9_few_examples:
        kind: curves
        caption: The same below k = d, where the prior can help. Each panel has its own scale.
        columns: world.delta
        k_to: 5
        share_y: false
        panels: [{metric: risk, y: log}]
    claims:  # each gets a verdict in the report; risk is the mean squared error
      prior_helps:
        source: Figure 9
        about: paper
        says: With little task noise, Bayes beats ridge while there are fewer than d examples.
        kind: below
        left: bayes.risk
        right: ridge.risk
        where: {world.delta: 1/81}
        k: {to: 5}
      ridge_wins:
        source: Figure 9
        about: paper
        says: From k = d on, ridge beats Bayes on clean labels.
        kind: below
        left: ridge.risk
        right: bayes.risk
        k: {start: 6}
      alike:
        source: Figure 9
        about: paper
        says: With much task noise the two are alike, within 10% below k = d.
        kind: close
        left: bayes.risk
        right: ridge.risk
        within: 0.1
        where: {world.delta: 81}
        k: {to: 5}
