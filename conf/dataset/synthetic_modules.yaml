# Generated expression, with planted overlapping modules and the factors that bind them.
_target_: genefill.datasets.synthetic_expression.SyntheticModules
samples: 60
genes: 300
modules: 6
overlap: 0.2
noise: 0.3
bound: 0.7
seed: 0
