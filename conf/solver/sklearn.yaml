_target_: genefill.solvers.wrappers.sklearn.Sklearn
estimator:
  _target_: sklearn.impute.KNNImputer
rows: samples
kinds: [interactions, expression]
