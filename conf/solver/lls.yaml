_target_: genefill.solvers.lls.LLS
neighbours: 20
ridge: 5.0
rounds: 1
