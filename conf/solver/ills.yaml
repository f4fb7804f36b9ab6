# Iterated local least squares: `lls`, repeated on the filled matrix.
_target_: genefill.solvers.baselines.lls.IteratedLLS
neighbours: 20
ridge: 5.0
rounds: 3
