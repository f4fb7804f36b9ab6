# Accuracy against the fraction hidden, under each of the four patterns.
hydra:
  sweeper:
    params:
      dataset: esp
      solver: mean,soft_impute,wnn,lls
      missingness: random,submatrix,cross,prediction
      missingness.fraction: 0.05,0.1,0.2,0.3,0.4,0.5
      seed: range(6)
