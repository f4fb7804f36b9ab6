# scikit-learn's IterativeImputer: a Bayesian ridge regression for each line of the short side. By default that is on all
# other lines, which overfits a square matrix.
_target_: genefill.solvers.wrappers.sklearn.Sklearn
estimator:
  _target_: sklearn.impute.IterativeImputer
  n_nearest_features: 50
rows: longest
