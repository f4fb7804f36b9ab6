# `auto` on single-cell counts, with a tenth of the molecules hidden.
defaults:
  - override /missingness: thinning
hydra:
  sweeper:
    params:
      solver: auto,no_imputation,mean,magic,alra,mcimpute
      solver.values: sqrt,linear
      seed: range(3)
grids:
  - dataset: pbmc3k,cellbench,zeisel
  - {dataset: synthetic_counts, scorer: "[zeros,differential]"}
