_target_: genefill.solvers.baselines.lls.IteratedLLS
neighbours: 20
ridge: 5.0
rounds: 3
