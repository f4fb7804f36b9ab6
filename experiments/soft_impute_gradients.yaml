# Wang et al. 2014, figures 1c-d and 3c-d: accuracy as more is hidden.
hydra:
  sweeper:
    params:
      solver: soft_impute,knn,lls,ills,bpca
      seed: range(3)
grids:
  - dataset: synthetic
    missingness.fraction: 0.01,0.05,0.09,0.13,0.17,0.21,0.25,0.29,0.33,0.37
  - dataset: esp
    missingness.fraction: 0.01,0.05,0.09,0.13,0.17,0.21,0.25
