# scikit-learn's KNNImputer. Held-out entries choose how many neighbours, and whether they are samples or genes.
_target_: genefill.solvers.wrappers.tuned.Tuned
solver:
  _target_: genefill.solvers.wrappers.sklearn.Sklearn
  estimator:
    _target_: sklearn.impute.KNNImputer
    weights: distance
space:
  estimator.n_neighbors: [3, 5, 10, 20, 40]
  rows: [samples, genes]
