_target_: genefill.solvers.lp_slgn.ensemble.Correlation
dynamic: false
