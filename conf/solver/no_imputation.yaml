_target_: genefill.solvers.controls.NoImputation
