# Wang et al. 2014's second claim: filled profiles cluster into complexes and functions better.
defaults:
  - override /missingness: none
  - override /scorer: [clustering]
hydra:
  sweeper:
    params:
      dataset: esp,chromosome
      solver: soft_impute,knn,lls,ills,bpca
