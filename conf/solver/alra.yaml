_target_: genefill.solvers.baselines.alra.ALRA
rank: null
quantile: 0.001
