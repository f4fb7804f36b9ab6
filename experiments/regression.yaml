# What `genefill check` runs: every solver, seeded, on generated data, but for `command` and the peers,
# whose scores are those of other programs.
grids:
  - dataset.symmetric: true
    dataset.genes: 150
    missingness.fraction: 0.2
    solver: zeros,mean,soft_impute,mc,ngmc,knn,wnn,lls,ills,bpca,svt,pair_gp,gaussian_em,auto,scaled,sklearn,tuned
  - dataset.symmetric: true
    dataset.genes: 150
    missingness: prediction
    missingness.fraction: 0.2
    solver: ngmc,prior_ridge
  - dataset: synthetic_counts
    dataset.cells: 200
    missingness: thinning
    solver: no_imputation,mcimpute,magic,alra,count_model
    solver.variant: nuclear,factorization
  - {dataset: synthetic_modules, solver: nnscb, solver.rank: 6}
  - dataset: synthetic_network
    missingness: none
    solver: correlation,lp_slgn,lp_slgn_ensemble
    solver.engine: jax,cvxpy
  - dataset: synthetic_modules
    missingness: censored
    solver: auto,selection,min_det,half_min,downshift
  # A small version of the experiment `trust`.
  - dataset: disguised
    dataset.original: synthetic_modules
    dataset.disguise: intensities,proportions,one_unit,many_units,outliers
    missingness: replicates
    solver: auto
    scorer: "[tidy,printed]"
  - {dataset: disguised, dataset.original: synthetic_modules, missingness: batches, solver: auto, scorer: "[tidy,printed]"}
  # The five papers' methods on kinds other than their own.
  - {dataset.symmetric: true, dataset.genes: 60, missingness.fraction: 0.2, solver: "nnscb,mcimpute,lp_slgn"}
  - {dataset: synthetic_counts, dataset.cells: 200, missingness: submatrix, solver: "soft_impute,ngmc,mcimpute"}
