title: The data distribution
description: >
  Chan et al. (2022) find that the statistics of the training data decide whether a model learns in
  context or stores classes in its weights.

define:
  chan_gaussians: &chan_gaussians {kind: gaussian_classes, d: 16, classes: 2048, labels: 16}
  chan_characters: &chan_characters {kind: omniglot, classes: 12800, augment: true, held_out: 80}
  chan_world: &chan_world {laptop: *chan_gaussians, paper: *chan_characters}
  chan_many: &chan_many {laptop: 2048, paper: 12800}
  chan_prompts: &chan_prompts {kind: in_context, count: {smoke: 100, laptop: 4000}}
  chan_tests: &chan_tests [in_context, in_weights]
  chan_transformer: &chan_transformer
    kind: transformer
    recipe: {laptop: paper, workstation: gpt2}
    encoder: {laptop: linear, paper: resnet}
    positions: sinusoidal
    loss_on: query
    context: 9
    layers: {smoke: 1, laptop: 2, paper: 12}
    width: {laptop: 32, paper: 64}
    heads: {laptop: 2, paper: 8}
    steps: {smoke: 10, laptop: 1000, paper: 500000}
    batch_size: {laptop: 64, paper: 32}
    optimizer: {laptop: muon, paper: adam}
    lr: {laptop: 0.01, paper: 3e-4}
    weight_decay: 0
    schedule: {laptop: linear, paper: inverse_sqrt}
    warmup: {laptop: 0.02, paper: 0.008}
    seeds: {workstation: 3}
  chan_one_seed: &chan_one_seed {laptop: true, workstation: false}
  chan_figure: &chan_figure
    kind: across
    caption: Accuracy on new classes that the prompt shows, and on trained classes that it lacks.
    columns: prompts.kind
    panels: [{metric: accuracy, label: Accuracy, limits: [0, 1.03]}]

experiments:
  chan_burstiness:
    title: Burstiness and the number of classes
    description: >
      In-context accuracy (two new classes, chance 1/2) and in-weights accuracy (a trained class
      that the context lacks), by the number of classes and the share of bursty sequences.
    world: *chan_world
    prompts: *chan_prompts
    predictors: {transformer: *chan_transformer}
    metrics: [accuracy]
    sweep:
      prompts.kind: *chan_tests
      world.classes:
        {smoke: [2048], laptop: [32, 128, 512, 2048], workstation: [32, 128, 2048], paper: [100, 1600, 12800]}
      world.burstiness: {smoke: [0.9], laptop: [0, 0.5, 0.9], workstation: [0, 0.9], paper: [0, 0.5, 0.9, 1]}
    figures:
      chan_burstiness: {<<: *chan_figure, source: Chan et al., along: world.classes, x: log}
    claims:
      chan_many_bursty_classes:
        source: Chan et al.
        exploratory: {seed: 0}
        says: With many bursty classes, in-context accuracy is above 75%.
        kind: below
        where: {prompts.kind: in_context, world.classes: *chan_many, world.burstiness: 0.9}
        left: 0.75
        right: transformer.accuracy
      chan_few_classes:
        source: Chan et al.
        exploratory: {seed: 0}
        says: With few classes, in-weights accuracy is above 75%.
        kind: below
        where:
          prompts.kind: in_weights
          world.classes: &chan_few {smoke: 2048, laptop: 32, paper: 100}
        left: 0.75
        right: transformer.accuracy
      chan_classes_raise_in_context: &chan_rises
        source: Chan et al.
        exploratory: {seed: 0}
        says: On bursty data, the run with more classes has more in-context learning.
        kind: below
        each_seed: *chan_one_seed
        where: {prompts.kind: in_context, world.burstiness: 0.9}
        left: {of: transformer.accuracy, where: {world.classes: *chan_few}}
        right: {of: transformer.accuracy, where: {world.classes: *chan_many}}
      chan_classes_lower_in_weights:
        <<: *chan_rises
        says: On bursty data, the run with more classes has less in-weights learning.
        where: {prompts.kind: in_weights, world.burstiness: 0.9}
        left: {of: transformer.accuracy, where: {world.classes: *chan_many}}
        right: {of: transformer.accuracy, where: {world.classes: *chan_few}}
      chan_bursts_raise_in_context:
        <<: *chan_rises
        says: With many classes, the run with bursts has more in-context learning than the one without.
        where: {prompts.kind: in_context, world.classes: *chan_many}
        left: {of: transformer.accuracy, where: {world.burstiness: {smoke: 0.9, laptop: 0}}}
        right: {of: transformer.accuracy, where: {world.burstiness: 0.9}}

  chan_dynamic_labels:
    title: Several labels for a class
    description: Each class has several labels, and each sequence picks one of them.
    world: &chan_fewer
      smoke: *chan_gaussians
      laptop: {<<: *chan_gaussians, classes: 128}
      paper: {kind: omniglot, classes: 1600}
    prompts: *chan_prompts
    predictors: {transformer: *chan_transformer}
    metrics: [accuracy]
    sweep:
      prompts.kind: *chan_tests
      world.labels_per_class: {smoke: [1], laptop: [1, 2, 4], paper: [1, 2, 5, 10]}
    figures:
      chan_dynamic_labels:
        <<: *chan_figure
        source: Chan et al.
        caption: The in-weights test accepts any of a class's labels, so chance rises with them.
        along: world.labels_per_class
    claims:
      chan_labels_raise_in_context:
        <<: *chan_rises
        says: The run with several labels per class has more in-context learning than that with one.
        where: {prompts.kind: in_context}
        left: {of: transformer.accuracy, where: {world.labels_per_class: 1}}
        right:
          of: transformer.accuracy
          where: {world.labels_per_class: {smoke: 1, laptop: 4, paper: 10}}

  chan_variation:
    title: Variation within a class
    description: The spread of items within a class, as a share of that between classes; for images, pixel noise.
    world: *chan_fewer
    prompts: *chan_prompts
    predictors: {transformer: *chan_transformer}
    metrics: [accuracy]
    sweep:
      smoke: {prompts.kind: *chan_tests, world.variation: [0.1]}
      laptop: {prompts.kind: *chan_tests, world.variation: [0.1, 0.5, 1]}
      paper: {prompts.kind: *chan_tests, world.drawings: [1], world.noise: [0, 0.1, 0.5]}
    figures:
      chan_variation:
        <<: *chan_figure
        source: Chan et al.
        along: {laptop: world.variation, paper: world.noise}
        x: linear
    claims:
      chan_variation_raises_in_context:
        <<: *chan_rises
        says: The run with a variation of 0.5 within classes has more in-context learning than that with the least.
        where: {prompts.kind: in_context}
        left:
          of: transformer.accuracy
          where: {laptop: {world.variation: 0.1}, paper: {world.noise: 0}}
        right:
          of: transformer.accuracy
          where: {smoke: {world.variation: 0.1}, laptop: {world.variation: 0.5}, paper: {world.noise: 0.5}}

  chan_zipf:
    title: Zipfian class frequencies
    description: >
      Class frequencies fall as a power of their rank. Above exponent 0, the in-weights test
      uses the ten commonest classes.
    world: *chan_world
    prompts: *chan_prompts
    predictors: {transformer: *chan_transformer}
    metrics: [accuracy]
    sweep:
      prompts.kind: *chan_tests
      world.zipf: {smoke: [0], laptop: [0, 1, 2, 3]}
    figures:
      chan_zipf: {<<: *chan_figure, source: Chan et al., along: world.zipf, label: Zipf exponent}
    claims:
      chan_zipf_gives_both:
        source: Chan et al.
        exploratory: {seed: 0}
        says: At exponent 1, in-context and in-weights accuracy are both above 75%.
        kind: below
        where: {world.zipf: &chan_natural {smoke: 0, laptop: 1}}
        left: 0.75
        right: transformer.accuracy
      chan_zipf_raises_in_weights:
        smoke: null
        laptop:
          <<: *chan_rises
          says: The run at exponent 1 has 50 points more in-weights accuracy than that with equal frequencies.
          where: {prompts.kind: in_weights, world.zipf: 1}
          control: {world.zipf: 0}
          left: 0
          right: transformer.accuracy
          margin: 0.5  # on the ten commonest classes, favouring common labels gains something too
      chan_steep_zipf_loses_in_context:
        <<: *chan_rises
        says: The run at exponent 3 has less in-context learning than that at 1.
        where: {prompts.kind: in_context}
        left: {of: transformer.accuracy, where: {world.zipf: {smoke: 0, laptop: 3}}}
        right: {of: transformer.accuracy, where: {world.zipf: *chan_natural}}

  chan_architectures:
    title: Recurrent networks
    description: Recurrent networks of the transformer's depth and width, on bursty classes.
    world: *chan_world
    prompts: *chan_prompts
    predictors:
      transformer: &chan_watched {<<: *chan_transformer, snapshots: {smoke: none, laptop: all}}
      gated: {<<: *chan_watched, backbone: lstm}
      plain: {<<: *chan_watched, backbone: rnn}
    metrics: [accuracy]
    sweep:
      prompts.kind: *chan_tests
      world.classes: {smoke: [2048], laptop: [32, 2048], paper: [100, 12800]}
    figures:
      chan_architectures:
        <<: *chan_figure
        source: Chan et al.
        along: step
        x: log
        panels: [{metric: accuracy, label: Accuracy, limits: [0, 1.03], colour: series}]
    claims:
      chan_lstm_at_chance: &chan_at_chance
        source: Chan et al.
        exploratory: {seed: 0}
        says: With many classes, the LSTM's in-context accuracy ends within 5 points of chance.
        kind: close
        where: {prompts.kind: in_context, world.classes: *chan_many}
        left: gated.accuracy
        right: 0.5
        absolute: 0.05
      chan_rnn_at_chance:
        <<: *chan_at_chance
        says: With many classes, the RNN's in-context accuracy ends within 5 points of chance.
        left: plain.accuracy
      chan_transformer_leads:
        source: A control, since the data might teach no network to learn in context
        exploratory: {seed: 0}
        says: With many classes, the transformer's run ends with more in-context learning than either recurrent one.
        kind: all_of
        claims:
          - &chan_leads
            kind: below
            each_seed: *chan_one_seed
            where: {prompts.kind: in_context, world.classes: *chan_many}
            left: gated.accuracy
            right: transformer.accuracy
            strict: true
          - {<<: *chan_leads, left: plain.accuracy}
      chan_lstm_trains: &chan_trains
        source: A control, since an untrained model is at chance too
        exploratory: {seed: 0}
        says: With few classes, the LSTM's in-weights accuracy is above 75%.
        kind: below
        where: {prompts.kind: in_weights, world.classes: *chan_few}
        left: 0.75
        right: gated.accuracy
      chan_rnn_trains:
        <<: *chan_trains
        says: With few classes, the RNN's in-weights accuracy is above 75%.
        right: plain.accuracy

  chan_omniglot:
    title: Handwritten characters
    description: >
      The same two tests on handwritten characters, with one drawing of each or all twenty. At
      laptop scale, flips and turns make the classes, and a linear map reads shrunken images.
    world:
      kind: omniglot
      classes: 1600
      labels: {laptop: 16, paper: null}
      augment: {laptop: true, paper: false}
      held_out: {laptop: 80, paper: 10}
      side: {laptop: 14, paper: 105}
    prompts: {kind: in_context, count: {smoke: 100, laptop: 4000}}
    predictors:
      transformer:
        <<: *chan_transformer
        encoder: {smoke: resnet, laptop: linear, paper: resnet}
        width: {laptop: 32, workstation: 64, paper: 64}
        steps: {smoke: 10, laptop: 1000, workstation: 3000, paper: 500000}
    metrics: [accuracy]
    sweep:
      prompts.kind: *chan_tests
      world.classes: {smoke: [32], laptop: [32, 1600], workstation: [100, 1600], paper: [100, 1600]}
      world.drawings: {smoke: [1], laptop: [1, 20]}
    figures:
      chan_omniglot: {<<: *chan_figure, source: Chan et al., along: world.classes, x: log}
    claims:
      chan_omniglot_classes_raise_in_context:
        <<: *chan_rises
        says: The run with more Omniglot classes has more in-context learning.
        where: {prompts.kind: in_context}
        left: &chan_few_characters
          {of: transformer.accuracy, where: {world.classes: {laptop: 32, workstation: 100, paper: 100}}}
        right: &chan_many_characters
          {of: transformer.accuracy, where: {world.classes: {smoke: 32, laptop: 1600}}}
      chan_omniglot_classes_lower_in_weights:
        <<: *chan_rises
        says: The run with more Omniglot classes has less in-weights learning.
        where: {prompts.kind: in_weights}
        left: *chan_many_characters
        right: *chan_few_characters
      chan_drawings_raise_in_context: &chan_drawings
        <<: *chan_rises
        says: With many classes, the run with twenty drawings of each has more in-context learning than that with one.
        where: {prompts.kind: in_context, world.classes: {smoke: 32, laptop: 1600}}
        left: {of: transformer.accuracy, where: {world.drawings: 1}}
        right: {of: transformer.accuracy, where: {world.drawings: {smoke: 1, laptop: 20}}}
      # With many classes one drawing can be enough, which leaves twenty nothing to add.
      chan_drawings_raise_it_with_few_classes:
        workstation:
          <<: *chan_drawings
          exploratory: false
          says: With 100 classes, twenty drawings of each give more in-context learning than one.
          where: {prompts.kind: in_context, world.classes: 100}
