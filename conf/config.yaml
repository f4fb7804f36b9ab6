defaults:
  - dataset: synthetic
  - missingness: random
  - solver: soft_impute
  - scorer: []  # costly scorers, such as scorer=[clustering]; the cheap ones run wherever they apply
  - _self_
  - experiment: null

seed: 0
figures: null  # null draws them for a single run, and not for a sweep's
resume: true  # a sweep reuses the runs that it has already finished
time_limit: null  # seconds after which a run is stopped and fails; null is no limit
grids: []  # an experiment's sweep, if it isn't one grid: each is crossed with hydra.sweeper.params

tracking:
  uri: null  # null is $MLFLOW_TRACKING_URI, or else mlruns/mlflow.db in the working folder
  experiment: null  # null is the experiment file's name, or else "genefill"

hydra:
  output_subdir: null
  job:
    name: genefill
    chdir: false
    config:
      override_dirname:
        exclude_keys: [tracking.uri]  # it may hold a password
  sweep:
    dir: outputs  # each sweep makes a folder of its own in here
