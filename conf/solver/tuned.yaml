_target_: genefill.solvers.wrappers.tuned.Tuned
solver: knn
options: null
space: null
trials: 20
fraction: 0.1
