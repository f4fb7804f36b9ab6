# The five papers' methods and the control, under the four patterns, on a small generated screen.
hydra:
  sweeper:
    params:
      dataset: synthetic
      dataset.genes: 80
      dataset.library: 120
      missingness: random,submatrix,cross,prediction
      solver: mean,soft_impute,ngmc,nnscb,mcimpute,lp_slgn
      seed: range(8)
