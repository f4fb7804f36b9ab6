# The five papers' methods and the control, under the four patterns, on a small generated screen.
hydra:
  sweeper:
    params:
      dataset: synthetic
      dataset.genes: 80
      dataset.library: 120
      solver: mean,soft_impute,ngmc,nnscb,mcimpute,lp_slgn
      seed: range(8)
grids:
  - missingness: random,submatrix,cross
  # The screen's network knows the query genes, which are the rows.
  - {missingness: prediction, missingness.axis: rows}
