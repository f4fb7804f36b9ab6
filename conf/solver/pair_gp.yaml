# A Gaussian process, in which two entries covary as far as both their rows and their columns are alike.
_target_: genefill.solvers.pair_gp.PairGP
noise: null
networks: null
