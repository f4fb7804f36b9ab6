# Žitnik and Zupan 2015, table 2: 1% hidden, thirty times.
missingness:
  fraction: 0.01
hydra:
  sweeper:
    params:
      dataset: esp,chromosome
      seed: range(30)
grids:
  - solver: zeros,bpca,wnn,lls,svt,soft_impute,mc
  - {solver: ngmc, solver.networks: "[go],[ppi]"}
