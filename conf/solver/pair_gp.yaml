_target_: genefill.solvers.pair_gp.PairGP
noise: null
networks: null
