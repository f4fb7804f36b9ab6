_target_: genefill.solvers.baselines.rules.MinDet
quantile: 0.01
