# `auto` on single-cell counts, with a tenth of the molecules hidden.
defaults:
  - override /missingness: thinning
hydra:
  sweeper:
    params:
      solver: auto,no_imputation,mean,magic,alra
      solver.values: sqrt,linear
      seed: range(3)
grids:
  - dataset: pbmc3k,cellbench,zeisel
  - {dataset: "pbmc3k,cellbench,zeisel", solver: mcimpute, seed: 0}  # it takes minutes
  - {dataset: synthetic_counts, solver: "auto,no_imputation,magic,alra,mcimpute", scorer: "[zeros,differential]"}
