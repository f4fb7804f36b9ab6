# Each of Horlbeck's two maps on their shared genes, with the other as a related matrix and without it.
dataset:
  related: true
  shared_genes: true
hydra:
  sweeper:
    params:
      dataset: k562,jurkat_map
      seed: range(6)
grids:
  - {missingness: prediction, missingness.fraction: 0.2, solver: "mean,ngmc,auto"}
  - {missingness.fraction: 0.9, solver: auto, solver.without: "[],[priors]"}
