_target_: genefill.solvers.ngmc.solver.MC
rank: null
penalty: null
optimizer: adam
learning_rate: 0.3
tolerance: 0.0001
max_steps: 3000
