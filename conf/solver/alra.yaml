# ALRA, for single-cell counts: a low-rank approximation, thresholded so that true zeros stay zero.
_target_: genefill.solvers.baselines.alra.ALRA
rank: null
quantile: 0.001
