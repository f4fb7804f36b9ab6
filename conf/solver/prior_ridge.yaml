_target_: genefill.solvers.prior_ridge.PriorRidge
penalty: 0.8
networks: null
