# The control for single-cell methods: the counts as they are.
_target_: genefill.solvers.baselines.controls.NoImputation
