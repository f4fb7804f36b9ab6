# Generated expression, with a planted regulatory network.
_target_: genefill.datasets.synthetic_expression.SyntheticNetwork
samples: 60
genes: 40
regulators_per_gene: 2
series: 0
noise: 0.5
seed: 0
