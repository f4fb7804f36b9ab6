# Soft-Impute: low-rank matrix completion under a penalty on the nuclear norm.
_target_: genefill.solvers.soft_impute.SoftImpute
penalty: null
center: true
tolerance: null
max_steps: 5000
max_rank: null
