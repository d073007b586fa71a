# A network of one's own, in net.py. Run it with: dualicl run examples/own_network/study.yaml

experiments:
  gru:
    description: Does a GRU reach Bayes?
    world: {kind: linear_mixture, arrangement: tetrahedron, delta: 1/16}
    prompts: {kind: prior, k: {to: 11}}
    predictors:
      bayes: {kind: bayes}
      mine: {kind: network, module: net.py:Net, arguments: {hidden: 32}, context: 12}
