_target_: genefill.solvers.baselines.controls.Zeros
