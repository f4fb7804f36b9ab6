# Žitnik and Zupan 2015, figure 2: one setting moves while the others stay at the paper's values.
defaults:
  - override /dataset: esp
  - override /solver: ngmc
solver: {networks: [go], rank: 60, penalty: 0.01, network_penalty: 0.01}
hydra:
  sweeper:
    params:
      seed: range(6)
grids:
  - solver.rank: 5,10,20,40,60,100,160
  - solver.penalty: 0.001,0.003,0.03,0.1,0.3
  - solver.network_penalty: 0.001,0.003,0.03,0.1,0.3,1
