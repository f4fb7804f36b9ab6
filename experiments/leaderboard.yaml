# Other packages' imputers beside ours, on a map, arrays, proteins and drugs. docs/results.md says how to install them.
# The parts are sized for missForest, the slowest. All are on a log scale already, and so are the errors.
defaults:
  - override /dataset: part
missingness:
  fraction: 0.15
hydra:
  sweeper:
    params:
      seed: range(2)
      missingness: random,submatrix,censored
      solver: "auto,mean,soft_impute,min_det,peer_knn_imputer,peer_iterative_imputer,peer_impute_knn,peer_bpca,\
        peer_softimpute,peer_missforest"
grids:
  - {dataset.original: esp, dataset.long_side: 120, dataset.short_side: 120}
  - {dataset.original: gasch, dataset.long_side: 600, dataset.short_side: 50}
  - {dataset.original: ups1, dataset.long_side: 1000, dataset.short_side: 100}
  - {dataset.original: gdsc, dataset.long_side: 400, dataset.short_side: 60}
