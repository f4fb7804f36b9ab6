_target_: genefill.solvers.svt.SVT
steps: null
rank: 128
