_target_: genefill.solvers.alra.ALRA
rank: null
quantile: 0.001
