# Badea and Tilivea 2005, with Gasch 2000 in place of the Rosetta compendium.
defaults:
  - override /dataset: gasch
  - override /missingness: none
  - override /solver: nnscb
solver: {rank: 50, restarts: 1, background_weight: 0}
grids:
  - {solver.background_weight: "0,0.1,0.2,0.5,0.75"}
  - {solver.background_weight: "0.1,0.2,0.5,0.75", solver.shuffled: binding}
  - {solver.restarts: 7}
  - {solver.rank: "10,20,30,40,60,80"}
  - {solver.rank: "10,20,30,40,50,60,80", solver.shuffled: data}
