# What `genefill check` runs: every solver, seeded, on generated data.
grids:
  - solver: zeros,mean,soft_impute
    dataset.symmetric: false,true
    missingness: random,cross
dataset:
  genes: 80
  library: 120
