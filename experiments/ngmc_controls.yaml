# What the networks add: against MC on scattered holes, and against shuffled networks on whole genes.
hydra:
  sweeper:
    params:
      dataset: esp,chromosome
      seed: range(20)
grids:
  - solver: soft_impute,wnn,lls,mc
  - {solver: ngmc, solver.networks: "[ppi]"}
  - {missingness: prediction, missingness.fraction: 0.2, solver: "mean,ngmc", solver.shuffled: "false,true"}
