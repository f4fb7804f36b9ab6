# The conditional mean under one multivariate Student's t, which is fitted by EM.
_target_: genefill.solvers.gaussian_em.GaussianEM
shrinkage: null
tolerance: 0.005
max_steps: 200
