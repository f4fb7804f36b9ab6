defaults:
  # The matrix, with its priors and truths.
  - dataset: synthetic
  # The pattern in which entries are hidden from the solver, to be scored on.
  - missingness: random
  # The method that fills the matrix.
  - solver: soft_impute
  # The costly scorers to add, such as `[clustering]`. The cheap ones run wherever they apply.
  - scorer: []
  - _self_
  # A file of settings, usually with a sweep.
  - experiment: null

# The seed of the mask and of the solver. A generated dataset has its own `dataset.seed`.
seed: 0
# Whether the scorers' figures are drawn. `null` draws them for a single run, and not for a sweep's runs.
figures: null
# Whether a sweep reuses the runs that it has already finished.
resume: true
# The seconds after which a run is stopped and fails. `null` is no limit.
time_limit: null
# An experiment's sweep, if it isn't one grid. Each of these is crossed with `hydra.sweeper.params`.
grids: []

tracking:
  # The MLflow store, as a folder or an address. `null` is `$MLFLOW_TRACKING_URI`, or else mlruns/ in the working folder.
  uri: null
  # The MLflow experiment to record in. `null` is the experiment file's name, or else "genefill".
  experiment: null

hydra:
  output_subdir: null
  job:
    name: genefill
    chdir: false
    config:
      override_dirname:
        exclude_keys: [tracking.uri]  # it may hold a password
  sweep:
    # Each sweep makes a folder of its own in here.
    dir: outputs
