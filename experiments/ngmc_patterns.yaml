# Žitnik and Zupan 2015, figure 4. The cross pattern can't hide more than half, so those runs are skipped.
hydra:
  sweeper:
    params:
      dataset: esp
      missingness: random,submatrix,cross,prediction
      missingness.fraction: 0.05,0.1,0.2,0.3,0.5,0.7,0.9
      seed: range(6)
grids:
  - solver: mc
  - {solver: ngmc, solver.networks: "[go],[ppi],[go,ppi]"}
