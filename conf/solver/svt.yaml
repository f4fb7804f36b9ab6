_target_: genefill.solvers.baselines.svt.SVT
steps: null
rank: 128
