_target_: genefill.solvers.nnscb.solver.NNSCB
rank: null
background_weight: 0.1
restarts: 4
bound_only: true
shuffled: null
tolerance: 0.0005
max_steps: 400
