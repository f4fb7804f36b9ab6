_target_: genefill.solvers.controls.Zeros
