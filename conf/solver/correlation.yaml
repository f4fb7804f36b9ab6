_target_: genefill.solvers.baselines.correlation.Correlation
dynamic: false
