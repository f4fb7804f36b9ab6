# LP-SLGN: a sparse regulatory network, with each gene as a linear combination of a few others.
_target_: genefill.solvers.lp_slgn.solver.LPSLGN
bound: 1.0
positive: false
dynamic: false
standardize: true
engine: jax
leave_one_out: false
folds: null
