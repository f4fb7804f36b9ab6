# scikit-learn's IterativeImputer: a Bayesian ridge regression for each line of the short side. Held-out entries choose
# whether that is on all other lines, which is its default and overfits a square matrix, or on a few correlated ones.
_target_: genefill.solvers.wrappers.tuned.Tuned
solver:
  _target_: genefill.solvers.wrappers.sklearn.Sklearn
  estimator:
    _target_: sklearn.impute.IterativeImputer
  rows: longest
space:
  estimator.n_nearest_features: [null, 20]
