_target_: genefill.solvers.baselines.lls.LLS
neighbours: 20
ridge: 5.0
rounds: 1
