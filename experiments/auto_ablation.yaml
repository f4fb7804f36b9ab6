# What each part of `auto` contributes, over maps, arrays, proteins, metabolites and drugs.
defaults:
  - override /solver: auto
missingness:
  fraction: 0.15
hydra:
  sweeper:
    params:
      seed: range(3)
grids:
  - {dataset: "esp,signalling", solver.without: "[],[pair_gp],[lls],[neighbours],[links],[priors]"}
  - {dataset: k562, solver.without: "[],[pair_gp],[lls],[neighbours]"}
  - dataset: disguised
    dataset.original: norman,eisen,ups1,metabolites,gdsc,methylation,dream4
    solver.without: "[],[pair_gp],[gaussian_em],[neighbours]"
