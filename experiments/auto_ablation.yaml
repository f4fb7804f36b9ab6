# What each part of `auto` contributes, and its strongest member alone.
hydra:
  sweeper:
    params:
      dataset: esp
      seed: range(6)
grids:
  - solver: auto
    solver.without: "[],[soft_impute],[pair_gp],[neighbours],[regression],[profiles],[priors]"
  - solver: pair_gp
  - {dataset: eisen, solver: auto, solver.without: "[],[soft_impute],[gaussian_em],[neighbours],[regression]"}
  - {dataset: eisen, solver: gaussian_em}
