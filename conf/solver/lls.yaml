# Local least squares: each gene regressed on its most correlated genes.
_target_: genefill.solvers.baselines.lls.LLS
neighbours: 20
ridge: 5.0
rounds: 1
