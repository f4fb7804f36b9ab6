_target_: genefill.solvers.controls.Mean
