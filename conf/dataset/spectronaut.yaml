# Abundances of 4,797 proteins in 20 samples of two groups, the example of NAguideR (Wang et al. 2020).
_target_: genefill.datasets.profiling.Abundances
study: spectronaut
log2: true
