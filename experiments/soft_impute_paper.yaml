# Wang et al. 2014, figures 1a-b and 3a-b: twenty masks of each dataset.
hydra:
  sweeper:
    params:
      solver: soft_impute,knn,lls,ills,bpca
      seed: range(20)
grids:
  - {dataset: "synthetic,esp", missingness.fraction: 0.1}
  - {dataset: chromosome, missingness.fraction: 0.05}
