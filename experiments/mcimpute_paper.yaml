# Mongia et al. 2019. MAGIC and ALRA stand in for scImpute and DrImpute, and generated counts for Trapnell's.
grids:
  - dataset: jurkat,deng,usoskin  # and zeisel, if you have some minutes
    missingness: none
    solver: no_imputation,mcimpute,magic,alra
    scorer: "[separability,embedding,dispersion]"
  - dataset: usoskin
    missingness.fraction: 0.1,0.3,0.5
    solver: no_imputation,mcimpute
    solver.variant: nuclear,factorization
  - dataset: synthetic_counts
    missingness: none
    solver: no_imputation,mcimpute,magic,alra
    solver.min_cells: 0  # the paper turns its filter off to count zeros
    scorer: "[zeros,differential]"
figures: true
