# `auto` against the published methods, on the same masks.
hydra:
  sweeper:
    params:
      seed: range(10)
grids:
  - {dataset: "esp,chromosome,signalling,plasma,norman", solver: "auto,soft_impute,ngmc,wnn,lls"}
  - {dataset: "esp,chromosome,signalling,plasma", solver: auto, solver.networks: "[]"}
  - dataset: esp,chromosome
    missingness: submatrix,cross
    missingness.fraction: 0.2
    solver: auto,soft_impute,ngmc,wnn,lls
  - {dataset: "esp,chromosome", missingness: prediction, missingness.fraction: 0.2, solver: "auto,ngmc"}
  - {dataset: "k562,jurkat_map", solver: "auto,soft_impute,ngmc,wnn,lls,ills,bpca,knn,svt"}
  - {dataset: "eisen,gasch", solver: "auto,soft_impute"}
