_target_: genefill.solvers.baselines.rules.Downshift
shift: 1.8
width: 0.3
