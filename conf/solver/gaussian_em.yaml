_target_: genefill.solvers.gaussian_em.GaussianEM
shrinkage: null
tolerance: 0.005
max_steps: 200
