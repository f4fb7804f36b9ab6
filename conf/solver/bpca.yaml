_target_: genefill.solvers.baselines.bpca.BPCA
rank: 100
tolerance: 0.001
max_steps: 1000
