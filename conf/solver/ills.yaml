_target_: genefill.solvers.lls.IteratedLLS
neighbours: 20
ridge: 5.0
rounds: 3
