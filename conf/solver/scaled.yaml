# Any other solver, after a transform, a change of units and the removal of outliers and levels.
_target_: genefill.solvers.wrappers.scaled.Scaled
solver: soft_impute
scale: auto
options: null
