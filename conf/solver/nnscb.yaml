# NNSCB: overlapping modules of genes, by nonnegative sparse coding that transcription factors' binding guides.
_target_: genefill.solvers.nnscb.solver.NNSCB
rank: null
background_weight: 0.1
restarts: 4
bound_only: true
shuffled: null
tolerance: 0.0005
max_steps: 400
