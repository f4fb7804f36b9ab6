_target_: genefill.solvers.wrappers.scaled.Scaled
solver: soft_impute
scale: auto
options: null
