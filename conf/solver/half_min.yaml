_target_: genefill.solvers.baselines.rules.HalfMin
logs: false
